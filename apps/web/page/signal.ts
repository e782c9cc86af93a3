// A value that tells its listeners when it is replaced.
export class Signal<Value> {
  private readonly listeners: (() => void)[] = [];

  constructor(public value: Value) {}

  set(value: Value): void {
    if (value === this.value) return;
    this.value = value;
    for (const listener of this.listeners) listener();
  }

  listen(listener: () => void): void {
    this.listeners.push(listener);
  }
}

// One that survives a reload of the page. The token is part of the key, as the next server may have the same port.
export function remembered<Value>(name: string, initial: Value): Signal<Value> {
  const key = name + location.search;
  const stored = sessionStorage.getItem(key);
  const signal = new Signal<Value>(stored === null ? initial : JSON.parse(stored));
  signal.listen(() => sessionStorage.setItem(key, JSON.stringify(signal.value)));
  return signal;
}

export function whenAny(signals: { listen(listener: () => void): void }[], listener: () => void): void {
  for (const signal of signals) signal.listen(listener);
}
