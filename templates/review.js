// The filter is hidden until now, so that a reader without scripts meets no dead control.
for (const filter of document.querySelectorAll(".filter")) {
  const [input, output] = filter.children;
  const rows = [...filter.closest("section").querySelectorAll("tbody tr")];
  const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase());
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    rows.forEach((row, index) => (row.hidden = !words.every((word) => texts[index].includes(word))));
    output.value = words.length ? `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows` : "";
  });
  filter.hidden = false;
}

const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;

for (const set of document.querySelectorAll(".questions")) {
  const rows = [...set.querySelectorAll("tbody tr")];
  const texts = rows.map((row) => row.textContent.toLowerCase());
  const boxes = [...set.querySelectorAll("tbody input")];
  const shownBoxes = () => boxes.filter((box) => !box.closest("tr").hidden);
  const tickAll = set.querySelector("thead input");
  const builder = set.querySelector(".builder");
  for (const control of set.querySelectorAll("[hidden]")) control.hidden = false;

  const filter = () => {
    const verdict = set.querySelector(".verdicts :checked").value;
    const words = set.querySelector("[type=search]").value.toLowerCase().split(/\s+/).filter(Boolean);
    rows.forEach((row, index) => {
      const hasVerdict = !verdict || row.dataset.verdict === verdict;
      row.hidden = !hasVerdict || !words.every((word) => texts[index].includes(word));
    });
    set.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} questions`;
  };

  // With no --item the command would accept all, so there is none until something is ticked.
  const build = () => {
    const items = boxes.filter((box) => box.checked).map((box) => box.value);
    const reason = builder.querySelector("input").value.trim();
    const command = [builder.dataset.command, ...items, `--reason=${shellWord(reason)}`].join(" ");
    builder.querySelector("pre").textContent = items.length ? command : "Tick the answers to accept.";
    builder.querySelector("button").disabled = !items.length || !reason;
    tickAll.checked = shownBoxes().length > 0 && shownBoxes().every((box) => box.checked);
  };

  const update = (event) => {
    if (event?.target === tickAll) shownBoxes().forEach((box) => (box.checked = tickAll.checked));
    filter();
    if (builder) build();
  };
  set.addEventListener("input", update);
  builder?.querySelector("button").addEventListener("click", () => {
    getSelection().selectAllChildren(builder.querySelector("pre"));
    navigator.clipboard?.writeText(builder.querySelector("pre").textContent).catch(() => {});
  });
  update();
}
