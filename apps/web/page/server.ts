// Asking the server, and the state that it last gave.
import type { Routes, State } from "./protocol";
import { Signal } from "./signal";

const POLL_MS = 200;
const BUSY_AFTER_MS = 400;

// The request was stopped, or a later one has taken its place.
export class Dropped extends Error {}

export const state = new Signal<State>({
  version: 0,
  file: "",
  unsaved: false,
  calculation: "running",
  whyStopped: "",
  diskConflict: "",
  notices: [],
  sheets: [],
});
export const isConnected = new Signal(true);
// What the server is at, once it has taken a while.
export const progress = new Signal<string | undefined>(undefined);

const waitingSince = new Set<{ time: number }>();
let lastInOrder: Promise<unknown> = Promise.resolve();

// An answer may bring a newer state, which is in place before the caller goes on.
export async function ask<Name extends keyof Routes>(route: Name, asked: Routes[Name][0]): Promise<Routes[Name][1]> {
  const waiting = { time: performance.now() };
  if (route !== "status") waitingSince.add(waiting);
  try {
    const response = await fetch(`api/${route}${location.search}`, { method: "POST", body: JSON.stringify(asked) });
    if (response.headers.get("Content-Type") !== "application/json") throw new Error(await response.text());
    const answer: { state?: State; error?: string; stopped?: boolean } = await response.json();
    if (answer.stopped) throw new Dropped("Stopped.");
    if (answer.error !== undefined) throw new Error(answer.error);
    if (answer.state && answer.state.version > state.value.version) state.set(answer.state);
    return answer;
  } finally {
    waitingSince.delete(waiting);
  }
}

// Requests may overtake each other, so edits, and what must see them, wait for their turn here.
export async function askInOrder<Name extends keyof Routes>(
  route: Name,
  asked: Routes[Name][0],
): Promise<Routes[Name][1]> {
  const answer = lastInOrder.then(() => ask(route, asked));
  lastInOrder = answer.catch(() => undefined);
  return answer;
}

export async function refreshState(): Promise<void> {
  const answer = await ask("status", { version: state.value.version });
  const hasWaited = [...waitingSince].some(({ time }) => performance.now() - time > BUSY_AFTER_MS);
  progress.set(hasWaited || state.value.calculation === "running" ? answer.progress : undefined);
}

export async function keepPolling(): Promise<void> {
  const isAnswered = await refreshState().then(
    () => true,
    () => false,
  );
  isConnected.set(isAnswered);
  setTimeout(keepPolling, isAnswered ? POLL_MS : 10 * POLL_MS);
}
