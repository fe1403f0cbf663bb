// Every row is a <tbody>, so that a kernel's diff moves with its figures.
function sortBy(heading) {
  const table = heading.closest("table");
  const isFigure = heading.classList.contains("figure");
  const ascending = heading.ariaSort ? heading.ariaSort === "descending" : !isFigure;
  const keyed = Array.from(table.tBodies, (group) => {
    const cell = group.rows[0].cells[heading.cellIndex];
    return { group, key: isFigure ? Number(cell.dataset.value) : cell.textContent };
  });
  const compare = isFigure ? (a, b) => a - b : new Intl.Collator(undefined, { numeric: true }).compare;
  keyed.sort((a, b) => (ascending ? 1 : -1) * compare(a.key, b.key));
  for (const { group } of keyed) table.append(group);
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = ascending ? "ascending" : "descending";
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
}

document.getElementById("filter").addEventListener("input", ({ target }) => {
  const wanted = target.value.toLowerCase();
  for (const group of document.getElementById("kernels").tBodies) {
    group.hidden = !group.rows[0].textContent.toLowerCase().includes(wanted);
  }
});
