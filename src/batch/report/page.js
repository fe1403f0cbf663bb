const kernels = document.getElementById("kernels");
const filter = document.getElementById("filter");
const pageRows = Number(kernels.dataset.rows);
const textOf = new Map(
  Array.from(kernels.tBodies, (group) => [
    group,
    Array.from(group.rows[0].cells, (cell) => cell.textContent).join(" ").toLowerCase(),
  ]),
);
let rowLimit = pageRows;

// Shows the first `limit` kernels that have every word of the filter.
function showKernels(limit) {
  rowLimit = limit;
  const words = filter.value.toLowerCase().split(/\s+/);
  let matches = 0;
  for (const group of Array.from(kernels.tBodies)) {
    const isMatch = words.every((word) => textOf.get(group).includes(word));
    matches += isMatch;
    group.hidden = !isMatch || matches > limit;
  }
  const [shown, all] = [Math.min(matches, limit), matches].map((count) => count.toLocaleString("en"));
  document.getElementById("shown").textContent = `Showing ${shown} of ${all}.`;
  document.getElementById("more").hidden = matches <= limit;
}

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
  // Moving thousands of rows is quick only while their table is out of the page.
  const frame = table.parentElement;
  table.remove();
  for (const { group } of keyed) table.append(group);
  if (table === kernels) showKernels(pageRows);
  frame.append(table);
  heading.firstChild.focus();
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = ascending ? "ascending" : "descending";
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
}

filter.addEventListener("input", () => showKernels(pageRows));
document.getElementById("more").addEventListener("click", () => showKernels(2 * rowLimit));
showKernels(pageRows);
