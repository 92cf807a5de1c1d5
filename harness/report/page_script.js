const form = document.getElementById("filters");

function applyFilters() {
  const { kernel, device, status, blame } = Object.fromEntries(new FormData(form));
  const matchesDevice = ({ dataset }) => !device || dataset.device === device;
  const matchesBlame = ({ dataset }) => !blame || dataset.blame.includes(blame);
  const matchesFilters = (row) =>
    row.dataset.kernel.toLowerCase().includes(kernel.trim().toLowerCase()) &&
    (!status || row.dataset.status === status) &&
    matchesDevice(row) &&
    matchesBlame(row);
  const showMatching = (selector, test) => {
    for (const element of document.querySelectorAll(selector)) {
      element.hidden = !test(element);
    }
  };
  showMatching("#matrix [data-device], .plot", matchesDevice);
  showMatching("#matrix tbody tr", (line) => [...line.querySelectorAll("[data-kernel]")].some(matchesFilters));
  showMatching(".row", matchesFilters);
  showMatching(".finding", matchesBlame);
}

form.addEventListener("input", applyFilters);
form.addEventListener("submit", (event) => event.preventDefault());
// A browser may restore the form's values on going back.
window.addEventListener("pageshow", applyFilters);
