// Keys, finding a label, and noticing that the page is out of date. The server draws everything.

const byId = (id) => document.getElementById(id);
const page = document.body.dataset;
const form = byId("answer");
const field = byId("label");
const matches = byId("matches");
const POLL_MS = 2000;
const BUSY_POLL_MS = 400;
const MATCHES_SHOWN = 7;

const shown = new URL(location);
shown.searchParams.delete("token");
history.replaceState(null, "", shown);

// Finding a label.

let chosen = 0;
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function options() {
  const typed = field.value.trim();
  if (!typed) return [];
  const labels = JSON.parse(matches.dataset.labels);
  const words = folded(typed).split(/\s+/);
  const rank = (label) =>
    folded(label) === folded(typed) ? 0 : `/${folded(label)}`.includes(`/${words[0]}`) ? 1 : 2;
  const found = labels
    .filter((label) => words.every((word) => folded(label).includes(word)))
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MATCHES_SHOWN)
    .map((label) => ({ label, text: label }));
  const exists = labels.some((label) => label.toLowerCase() === typed.toLowerCase());
  return exists ? found : [...found, { label: typed, text: `New label: ${typed}` }];
}

function showOptions() {
  const all = options();
  chosen = all.length ? (chosen + all.length) % all.length : 0;
  matches.replaceChildren(
    ...all.map((option, number) => {
      const row = document.createElement("li");
      Object.assign(row, { id: `match-${number}`, role: "option", textContent: option.text });
      row.ariaSelected = number === chosen;
      row.addEventListener("mousedown", (event) => event.preventDefault());
      row.addEventListener("click", () => {
        chosen = number;
        takeChosen();
        byId("file").focus();
      });
      return row;
    }),
  );
  matches.hidden = !all.length;
  field.ariaExpanded = !matches.hidden;
  field.setAttribute("aria-activedescendant", `match-${chosen}`);
  if (all.length) showPlace(all[chosen].label);
}

function takeChosen() {
  if (matches.hidden) return;
  field.value = options()[chosen].label;
  matches.hidden = true;
  field.ariaExpanded = false;
  showPlace(field.value);
}

let wanted = "";

async function showPlace(label) {
  if (!form.dataset.item || wanted === label) return;
  wanted = label;
  const fields = form.elements;
  fields.edited.value = "";
  const address = `/documents/${form.dataset.item}/place?${new URLSearchParams({ label })}`;
  const place = await fetch(address).then((answer) => answer.json()).catch(() => null);
  if (!place || wanted !== label) return;
  byId("refusal").hidden = !place.problem;
  byId("refusal").textContent = place.problem ?? "";
  if (place.problem || fields.edited.value) return;
  for (const name of ["offered", "folder", "name"]) fields[name].value = place[name];
  fields.typed.value = label;
}

const offered = form?.elements.offered?.value;

function resetPlace() {
  field.value = wanted = "";
  if (!form.dataset.item) return;
  form.reset();
  form.elements.offered.value = offered;
  form.elements.typed.value = form.elements.edited.value = "";
  byId("refusal").hidden = true;
}

if (field) {
  field.addEventListener("input", () => {
    chosen = 0;
    if (!field.value) resetPlace();
    showOptions();
  });
  field.addEventListener("blur", takeChosen);
  for (const input of form.querySelectorAll(".place input")) {
    input.addEventListener("input", () => (form.elements.edited.value = "yes"));
  }
  form.addEventListener("submit", (event) => {
    takeChosen();
    const isUnnamed = !(event.submitter?.name || field.value.trim() || form.elements.folder?.value);
    if (isUnnamed) field.focus();
    if (isUnnamed || form.dataset.sent) event.preventDefault();
    else form.dataset.sent = "yes";
  });
  addEventListener("pageshow", () => delete form.dataset.sent);
}

// Keys.

function editName() {
  const name = form?.elements.name;
  if (!name) return;
  name.focus();
  name.setSelectionRange(0, name.value.replace(/\.\w+$/, "").length);
}

function inField(event) {
  if (event.key === "Escape") {
    resetPlace();
    showOptions();
    event.target.blur();
  } else if (event.target === field && ["ArrowDown", "ArrowUp"].includes(event.key)) {
    event.preventDefault();
    chosen += event.key === "ArrowDown" ? 1 : -1;
    showOptions();
  }
}

function targetOf(event) {
  if (event.ctrlKey || event.metaKey) return event.key.toLowerCase() === "z" && byId("undo");
  if (event.altKey) return null;
  if (event.key === "0") return document.querySelector("#sure:not([hidden]) a");
  if (/^[1-3]$/.test(event.key)) return document.querySelector(`[data-key="${event.key}"]`);
  if (event.key === "Enter") return !event.target.closest("a, button") && byId("file");
  return byId({ ArrowRight: "following", ArrowLeft: "preceding" }[event.key]);
}

document.addEventListener("keydown", (event) => {
  if (event.key === "F2") return editName();
  if (event.target.matches("select, input:not([type=checkbox])")) return field && inField(event);
  const target = targetOf(event);
  if (target) {
    event.preventDefault();
    if (!event.repeat || target.matches("a")) target.click(); // a held key files only one
  } else if (/^[\p{L}\p{N}]$/u.test(event.key) && !(event.ctrlKey || event.metaKey || event.altKey)) {
    field?.focus();
  }
});

// Keeping up.

const drawn = JSON.parse(page.state);
let isTouched = false;
document.addEventListener("input", () => (isTouched = true));

function showProblem(text) {
  byId("problem").hidden = !text;
  byId("problem").textContent = text;
}

async function poll() {
  const query = new URLSearchParams({ screen: page.screen, at: page.at ?? "" });
  const state = await fetch(`/state?${query}`).then((answer) => answer.json()).catch(() => null);
  if (!state) {
    showProblem("nbwatch does not answer. Start `nbwatch review` again, and open its new address.");
    return setTimeout(poll, POLL_MS);
  }
  const isOutdated = (page.follows ?? "").split(" ").some((key) => state[key] !== drawn[key]);
  if (isOutdated && !isTouched) return location.reload();
  for (const count of document.querySelectorAll("[data-count]")) {
    count.textContent = state[count.dataset.count].toLocaleString("en");
  }
  byId("busy").hidden = !state.busy;
  if (byId("sure")) byId("sure").hidden = !state.sure;
  const isGone = state.gone && !form?.dataset.sent;
  showProblem(state.problem || (isGone ? "This has been moved or filed meanwhile. Skip it." : ""));
  setTimeout(poll, state.busy || page.screen === "folders" ? BUSY_POLL_MS : POLL_MS);
}

poll();
