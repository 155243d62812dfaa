# Times praznik on a table of codes that praznik.py wrote. Arguments: file, samples, features.
library(praznik)
arguments <- commandArgs(TRUE)
n <- as.integer(arguments[2])
p <- as.integer(arguments[3])
codes <- matrix(readBin(arguments[1], "integer", n * (p + 1), size = 1), n)
as_factor <- function(column) structure(match(column, unique(column)), levels = as.character(unique(column)), class = "factor")
X <- structure(lapply(1:p, function(j) as_factor(codes[, j])), names = paste0("f", 1:p), row.names = 1:n, class = "data.frame")
Y <- as_factor(codes[, p + 1])
calls <- list(
  mi = function(threads) miScores(X, Y, threads),
  mcmi = function(threads) CMI(X, Y, min(40, p), threads),
  mrmr = function(threads) MRMR(X, Y, 40, threads = threads),
  cmim = function(threads) CMIM(X, Y, 40, threads),
  jmi = function(threads) JMI(X, Y, 40, threads),
  jmim = function(threads) JMIM(X, Y, 40, threads)
)
milliseconds <- function(call, threads) {
  times <- c()
  while (length(times) < 2 || sum(times) < 0.3) {
    started <- Sys.time()
    call(threads)
    times <- c(times, as.numeric(Sys.time() - started, units = "secs"))
  }
  1000 * median(times)
}
for (name in names(calls)) cat(name, min(milliseconds(calls[[name]], 1), milliseconds(calls[[name]], 2)), "\n")
cat("nats", format(miScores(X, Y), digits = 17), "\n")
