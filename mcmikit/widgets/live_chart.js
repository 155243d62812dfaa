// The browser's half of LiveChart.

// anywidget ignores a widget for good if its module takes over 2 s to load, so Vega loads later, and once a page.
function loadEmbed(model) {
  const source = () => URL.createObjectURL(new Blob([model.get("_vega")], { type: "text/javascript" }));
  return (globalThis.mcmikitEmbed ??= import(source()).then((module) => module.default));
}

// Where a click fell, in the units of the panel's axes.
function describeClick(view, event, item) {
  const plot = event.target.closest('[class$="_group"] > g, .root > g');
  if (!plot) return null;
  const panel = plot.parentNode.getAttribute("class").match(/(\S+)_group$/)?.[1] ?? null;
  const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(plot.getScreenCTM().inverse());
  const invert = (axis) => {
    for (const name of [`${panel}_${axis}`, axis]) {
      try {
        return view.scale(name).invert(point[axis]) ?? null;
      } catch {} // the panel has no scale of that name
    }
    return null;
  };
  return { panel, x: invert("x"), y: invert("y"), datum: item?.mark.role === "mark" ? item.datum : null };
}

function render({ model, el }) {
  const plot = el.appendChild(document.createElement("div"));
  const problem = el.appendChild(document.createElement("p"));
  let embedded, spec, tables, stale, busy, removed;

  async function draw() {
    const vegaEmbed = await loadEmbed(model);
    const frame = model.get("_frame");
    if (spec !== model.get("_spec")) {
      embedded?.finalize();
      [spec, tables] = [model.get("_spec"), {}];
      embedded = await vegaEmbed(plot, JSON.parse(spec), { renderer: "svg", actions: false });
      embedded.view.addEventListener("click", (event, item) => {
        const click = describeClick(embedded.view, event, item);
        if (click) model.send(JSON.parse(JSON.stringify(click)));
      });
    }
    for (const [name, value] of Object.entries(frame.params)) embedded.view.signal(name, value);
    for (const [name, rows] of Object.entries(frame.tables)) {
      if (tables[name] !== rows) embedded.view.data(name, JSON.parse(rows));
    }
    tables = frame.tables;
    await embedded.view.resize().runAsync();
  }

  // Frames that arrive during a drawing replace each other, and only the newest is drawn.
  async function refresh() {
    stale = true;
    if (busy) return;
    busy = true;
    while (stale && !removed) {
      await new Promise(requestAnimationFrame);
      stale = false;
      try {
        await draw();
        problem.textContent = "";
        el.dataset.frame = Number(el.dataset.frame ?? 0) + 1;
      } catch (error) {
        problem.textContent = `The chart could not be drawn: ${error.message}`;
      }
    }
    busy = false;
  }

  el.classList.add("mcmikit-chart");
  problem.className = "mcmikit-error";
  model.on("change:_spec", refresh);
  model.on("change:_frame", refresh);
  refresh();
  return () => {
    removed = true;
    embedded?.finalize();
  };
}

export default { render };
