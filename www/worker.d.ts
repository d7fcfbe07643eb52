// What wasm-bindgen generates from crates/web/src/worker.

export default function init(): Promise<unknown>;

export function answer(request: string): string;
