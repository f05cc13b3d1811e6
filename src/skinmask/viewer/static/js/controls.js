// The form elements for the controls of the schema.

import { createElement, getElement } from "./dom.js";

const formatValue = (value) =>
  value === null || value === false ? "off" : value === true ? "on" : `${value}`;

// Each of these returns {input, readValue, showValue}, and optionally an element for the value.

function createCheckbox() {
  const input = createElement("input", { type: "checkbox" });
  return { input, readValue: () => input.checked, showValue: (value) => (input.checked = value) };
}

function createTextField() {
  const input = createElement("input", { type: "text", spellcheck: false });
  return { input, readValue: () => input.value, showValue: (value) => (input.value = value) };
}

function createSelect(control, options) {
  const choices = control.choices.map((choice) => new Option(choice, choice));
  const input = createElement("select", {}, ...choices);
  if (control.default === null) input.prepend(new Option("default", ""));
  const showValue = (value) => {
    for (const choice of choices)
      choice.disabled = !options.isChoiceAvailable(control, choice.value);
    input.value = value ?? "";
  };
  return { input, readValue: () => input.value || null, showValue };
}

/** If the option can be off, its slider has one more step at the left end. */
function createSlider(control) {
  const [low, max] = control.slider_range ?? [control.min_value, control.max_value];
  const step = control.value_type === "int" ? 1 : max <= 0.5 ? 0.005 : max <= 6 ? 0.01 : 0.5;
  const min = control.default === null ? low - step : low;
  const input = createElement("input", { type: "range", min, max, step });
  const valueElement = createElement("span", { className: "value", ariaHidden: "true" });
  const readValue = () => (input.valueAsNumber < low ? null : input.valueAsNumber);
  const showValue = (value) => {
    input.value = value ?? min;
    input.ariaValueText = valueElement.textContent = formatValue(value);
  };
  return { input, readValue, showValue, valueElement };
}

function createWidget(control, options) {
  if (control.choices.length) return createSelect(control, options);
  if (control.value_type === "bool") return createCheckbox();
  return control.value_type === "str" ? createTextField() : createSlider(control);
}

function formatHelp({ label, help, unit }) {
  return help === `${label}.` ? "" : unit ? `${help} Unit: ${unit}.` : help;
}

function describeRequirement({ control, values }) {
  const excluded = control.choices.filter((choice) => !values.includes(choice));
  if (excluded.length === 1) return `Does not apply when ${control.label} is ${excluded[0]}.`;
  return `Applies only when ${control.label} is ${values.map(formatValue).join(" or ")}.`;
}

/** Add the elements of `control` to its group, and return a function that updates them. */
function addControl(control, options, onChange) {
  const { input, readValue, showValue, valueElement } = createWidget(control, options);
  input.id = `control-${control.key}`;
  input.name = control.key;
  const label = createElement("label", { htmlFor: input.id }, control.label);
  const help = createElement("small", { id: `${input.id}-help` });
  input.setAttribute("aria-describedby", help.id);
  const row = createElement(
    "div",
    { className: "control" },
    label,
    valueElement ?? "",
    input,
    help,
  );
  getElement(`${control.group}-controls`).append(row);

  for (const type of ["input", "change"]) {
    input.addEventListener(type, () => {
      options.setValue(control.key, readValue());
      onChange({ isDragging: type === "input" && input.type === "range" });
    });
  }
  return () => {
    const unmetRequirement = options.findUnmetRequirement(control);
    row.hidden = !options.isVisible(control);
    input.disabled = Boolean(unmetRequirement);
    help.textContent = unmetRequirement
      ? describeRequirement(unmetRequirement)
      : formatHelp(control);
    showValue(options.getValue(control.key));
  };
}

/** Build the controls. `onChange({isDragging})` is called after `options` has the new value. */
export function buildControls(options, onChange) {
  const updaters = options.controls.map((control) => addControl(control, options, handleChange));
  const updateAll = () => updaters.forEach((update) => update());

  function handleChange(details) {
    updateAll();
    onChange(details);
  }
  updateAll();
}
