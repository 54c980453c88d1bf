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
