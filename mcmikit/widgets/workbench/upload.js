// Sends files in pieces, each after the kernel took the last: Jupyter drops the connection at a message of 10 MB.
const PIECE = 4 << 20;
const PATIENCE = 120_000; // ms for one piece

function render({ model, el }) {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: model.get("multiple") });
  const button = Object.assign(document.createElement("button"), { textContent: model.get("label") });
  const status = document.createElement("span");
  input.hidden = true;
  button.className = "jupyter-widgets jupyter-button widget-button";
  button.style.width = "170px";
  button.onclick = () => input.click();
  el.classList.add("mcmikit-upload");
  el.append(input, button, status);

  let answer;
  model.on("msg:custom", (reply) => answer?.(reply));
  const send = (message, buffers) =>
    new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error("the kernel does not answer")), PATIENCE);
      answer = (reply) => {
        clearTimeout(timer);
        reply.error ? reject(new Error(reply.error)) : resolve();
      };
      model.send(message, undefined, buffers);
    });

  input.onchange = async () => {
    const files = [...input.files];
    if (!files.length) return;
    button.disabled = true;
    status.className = "";
    try {
      for (const file of files) {
        for (let at = 0; at === 0 || at < file.size; at += PIECE) {
          status.textContent = ` ${file.name}: ${Math.round((100 * at) / (file.size || 1))}% `;
          const piece = await file.slice(at, at + PIECE).arrayBuffer();
          await send({ name: file.name, at, size: file.size }, [piece]);
        }
      }
      await send({ names: files.map((file) => file.name) });
      status.textContent = "";
    } catch (error) {
      status.className = "mcmikit-error";
      status.textContent = ` The upload failed (${error.message}). Try again, or give the file's path on disk. `;
    }
    input.value = "";
    button.disabled = false;
  };
}

export default { render };
