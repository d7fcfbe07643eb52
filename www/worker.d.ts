// What wasm-bindgen generates from crates/web/src/worker.

export default function init(): Promise<unknown>;

/** Posts its responses itself, each as soon as it is known. */
export function answer(request: string): void;
