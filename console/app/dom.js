// Builds elements. Strings only ever become text nodes, so no value can turn into markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} [attributes]
 * @param {(Node | string)[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** @param {string} id of an element of index.html */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Leaves equal text alone, which spares a layout and keeps the user's selection.
 * @param {Node} node
 * @param {string} text
 */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/**
 * Unlike `disabled`, this lets a button keep the keyboard's focus.
 * @param {HTMLElement} element made by `button`
 * @param {boolean} isEnabled
 */
export function setEnabled(element, isEnabled) {
  element.setAttribute("aria-disabled", String(!isEnabled));
}

/**
 * @param {string} label
 * @param {(event: MouseEvent) => unknown} action
 * @param {Record<string, string>} [attributes]
 */
export function button(label, action, attributes = {}) {
  const element = el("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", (event) => element.ariaDisabled === "true" || action(event));
  return element;
}

/**
 * A button whose action must not happen twice by accident. It ignores a press while the action is under way, and
 * also the rest of a double click or of a held key, since a quick action may be over before those come.
 * @param {string} label
 * @param {() => unknown} action
 * @param {Record<string, string>} [attributes]
 */
export function actionButton(label, action, attributes) {
  const press = async (/** @type {MouseEvent} */ { detail: clicks }) => {
    if (clicks > 1 || element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    try {
      await action();
    } finally {
      element.ariaBusy = "false";
    }
  };
  const element = button(label, press, attributes);
  element.addEventListener(
    "keydown",
    (event) => event.repeat && event.key === "Enter" && event.preventDefault(),
  );
  return element;
}

/**
 * @param {string} page
 * @param {string[]} names
 */
export const address = (page, ...names) => `#/${[page, ...names].map(encodeURIComponent).join("/")}`;

/**
 * @param {string} title
 * @param {(Node | string)[]} children
 */
export const card = (title, ...children) =>
  el("section", { class: "card" }, el("header", {}, el("h2", {}, title)), ...children);

/**
 * @param {string} text
 * @param {HTMLElement} field
 */
export const labelled = (text, field) => el("label", {}, el("span", {}, text), field);

/**
 * @param {HTMLElement} badge
 * @param {string} state
 */
export function setState(badge, state) {
  setText(badge, state);
  badge.dataset.state = state;
}

/** @typedef {"error" | "warning" | "notice" | "success"} Tone */

/**
 * @param {Problem} problem
 * @param {Tone} [tone]
 */
export function message({ message: text, code, detail, hint }, tone = "error") {
  const box = el("div", { class: `message ${tone}`, role: tone === "error" ? "alert" : "status" }, text);
  if (code && tone === "error") box.append(el("span", { class: "code" }, code));
  if (detail) box.append(el("div", { class: "detail" }, detail));
  if (hint) box.append(el("div", { class: "hint" }, hint));
  return box;
}

/**
 * Makes a message the only content of `parent`. A screen reader would announce it again if it were put in anew.
 * @param {HTMLElement} parent
 * @param {Problem | null} problem
 * @param {Tone} [tone]
 */
export function setMessage(parent, problem, tone) {
  const box = problem && message(problem, tone);
  if (parent.textContent !== (box?.textContent ?? "")) parent.replaceChildren(...(box ? [box] : []));
}

/**
 * Shows messages above every page, until they are dismissed.
 * @param {HTMLElement[]} messages
 */
export function announce(...messages) {
  for (const box of messages) {
    box.prepend(button("Dismiss", () => box.remove(), { class: "dismiss" }));
    byId("announcements").append(box);
  }
}

/**
 * Opens a modal dialog, which Escape closes.
 * @param {string} title
 * @param {(Node | string)[]} children
 */
export function showDialog(title, ...children) {
  const close = button("Close", () => dialog.close(), { class: "tools" });
  const header = el("header", {}, el("h2", {}, title), close);
  const dialog = el("dialog", { class: "card", "aria-label": title }, header, ...children);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * A labelled field with a button that applies it.
 * @param {string} label
 * @param {HTMLInputElement | HTMLSelectElement} field
 * @param {(value: string) => unknown} apply
 */
export function fieldForm(label, field, apply) {
  const form = el("form", { class: "field" }, labelled(label, field), el("button", {}, "Set"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    apply(field.value);
  });
  return form;
}
