// The value of each control, and whether it applies. Controls are described by the server's schema.

export class Options {
  #controls;
  #values = new Map();

  constructor(controls) {
    this.#controls = new Map(controls.map((control) => [control.key, control]));
  }

  get controls() {
    return [...this.#controls.values()];
  }

  /** A value is kept while its control is inapplicable or belongs to another method. */
  setValue(key, value) {
    if (value === this.#controls.get(key).default) this.#values.delete(key);
    else this.#values.set(key, value);
  }

  /** Return the value that is in effect: the default, if the control or the choice is inapplicable. */
  getValue(key) {
    const control = this.#controls.get(key);
    if (!this.#values.has(key) || this.findUnmetRequirement(control)) return control.default;
    const value = this.#values.get(key);
    return this.isChoiceAvailable(control, value) ? value : control.default;
  }

  /** Return the values in effect in one group of controls, by option name. */
  getGroupValues(group) {
    const controls = this.controls.filter(
      (control) => control.group === group && this.isVisible(control),
    );
    return Object.fromEntries(
      controls.map((control) => [control.name, this.getValue(control.key)]),
    );
  }

  isVisible(control) {
    return control.method === undefined || control.method === this.getValue("method");
  }

  isChoiceAvailable(control, choice) {
    return !this.#findUnmet(control.choice_requires[choice] ?? {});
  }

  /** Return {control, values}: the values that another control needs for `control` to apply. */
  findUnmetRequirement(control) {
    const alternatives = control.choices.filter((choice) => choice !== control.default);
    const unmet = alternatives.map((choice) =>
      this.#findUnmet(control.choice_requires[choice] ?? {}),
    );
    return this.#findUnmet(control.requires) ?? (unmet.every(Boolean) ? unmet[0] : undefined);
  }

  #findUnmet(requirement) {
    for (const [key, values] of Object.entries(requirement)) {
      if (!values.includes(this.getValue(key))) return { control: this.#controls.get(key), values };
    }
  }

  /** Return [key, value] for each value that is not the default. */
  listChangedValues() {
    return [...this.#values];
  }

  /** Set the values in `parameters`, a URLSearchParams. Invalid ones are skipped. */
  loadValues(parameters) {
    for (const [key, text] of parameters) {
      const value = this.#controls.has(key) ? parseValue(this.#controls.get(key), text) : undefined;
      if (value !== undefined) this.setValue(key, value);
    }
  }
}

function parseValue(control, text) {
  if (control.choices.length) return control.choices.find((choice) => choice === text);
  if (control.value_type === "str") return text;
  if (control.value_type === "bool") return [true, false].find((value) => `${value}` === text);
  const value = text.trim() ? Number(text) : NaN;
  const isInRange = control.min_value <= value && value <= control.max_value;
  return isInRange && (control.value_type === "float" || Number.isInteger(value))
    ? value
    : undefined;
}
