"""Processor instructions that numba does not reach by itself, in portable LLVM.

numba's cache does not notice a change here. After one, delete this folder's `__pycache__`.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

SIDE = 8  # of the squares that are transposed in registers

intrinsic: Any = extending.intrinsic  # its annotations do not know that callers omit the first argument


@intrinsic
def popcount(typing_context: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@intrinsic
def trailing_zeros(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.cttz(arguments[0], cgutils.false_bit)


@intrinsic
def fused_multiply_add(typing_context: Any, left: Any, right: Any, addend: Any) -> Any:
    """`left * right + addend`, rounded once."""
    return left(left, left, left), lambda context, builder, signature, arguments: builder.fma(*arguments)


@intrinsic
def look_up(typing_context: Any, table: Any, index: Any) -> Any:
    """`table[index]`, in a way that LLVM does not turn into a vector gather, which is several times slower."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(table)(context, builder, arguments[0]).data
        return builder.load_atomic(builder.gep(data, [arguments[1]]), "unordered", 8)

    return types.int64(table, types.int64), generate


def _vector_at(context: Any, builder: Any, array_type: Any, array: Any, offset: Any, length: int) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), length)
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


@intrinsic
def fetch_ahead(typing_context: Any, flat: Any, at: Any) -> Any:
    """Ask the memory for 64 values that lie a page beyond `flat[at]`. That is harmless past the end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        here = builder.bitcast(_vector_at(context, builder, flat, arguments[0], arguments[1], 1), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [here.type, *[cgutils.int32_t] * 3])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        how = [cgutils.int32_t(option) for option in (0, 3, 1)]  # to read, into every cache, as data
        for line in range(flat.dtype.bitwidth // 8):
            builder.call(prefetch, [builder.gep(here, [cgutils.intp_t(4096 + 64 * line)]), *how])
        return context.get_dummy_value()

    return types.void(flat, types.intp), generate


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order))


def _comparison(operator: str) -> Any:
    """An intrinsic whose bit i says whether `flat[at + i] <operator> value`."""

    @intrinsic
    def compare(typing_context: Any, flat: Any, at: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = builder.load(_vector_at(context, builder, flat, arguments[0], arguments[1], 64), align=1)
            one = builder.insert_element(ir.Constant(values.type, ir.Undefined), arguments[2], cgutils.int32_t(0))
            test = builder.fcmp_ordered if isinstance(flat.dtype, types.Float) else builder.icmp_signed
            return builder.bitcast(test(operator, values, _shuffle(builder, one, one, [0] * 64)), ir.IntType(64))

        return types.int64(flat, types.intp, flat.dtype), generate

    return compare


equal_64, below_64, above_64, at_most_64 = map(_comparison, ("==", "<", ">", "<="))


@intrinsic
def transpose_square(typing_context: Any, source: Any, rows: Any, column: Any, out: Any, row: Any, to: Any) -> Any:
    """`out[row : row + SIDE, to : to + SIDE] = source[rows[:SIDE], column : column + SIDE].T`, in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def vector(kind: Any, array: Any, row: Any, column: Any) -> Any:
            width = builder.extract_value(context.make_array(kind)(context, builder, array).shape, 1)
            return _vector_at(context, builder, kind, array, builder.add(builder.mul(row, width), column), SIDE)

        numbers = context.make_array(rows)(context, builder, arguments[1]).data
        steps, half = [cgutils.intp_t(step) for step in range(SIDE)], SIDE // 2
        places = [vector(source, arguments[0], builder.load(builder.gep(numbers, [at])), arguments[2]) for at in steps]
        lines = [builder.load(place, align=1) for place in places]
        weaves = [[start + at // 2 + at % 2 * SIDE for at in range(SIDE)] for start in (0, half)]
        for _ in range(half.bit_length()):  # log2(SIDE) perfect shuffles of the rows transpose them
            lines = [_shuffle(builder, lines[at], lines[at + half], weave) for at in range(half) for weave in weaves]
        for step, line in zip(steps, lines, strict=True):
            builder.store(line, vector(out, arguments[3], builder.add(arguments[4], step), arguments[5]), align=1)
        return context.get_dummy_value()

    return types.void(source, rows, types.intp, out, types.intp, types.intp), generate
