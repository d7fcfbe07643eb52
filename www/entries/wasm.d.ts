// What wasm-bindgen generates from the binary of crates/web. `tools/site` finds it.

declare module "wasm:app" {
  export default function init(source: {
    module_or_path: Promise<WebAssembly.Module>;
  }): Promise<unknown>;
  export function startPage(): void;
  export function startEmbed(
    root: Element,
    link: string | undefined,
    text: string,
    args: string | undefined,
    rule: string | undefined,
    isEditable: boolean,
  ): () => void;
  export function initSync(source: { module: WebAssembly.Module }): unknown;
  /** Posts its responses itself, each as soon as it is known. */
  export function answer(request: string): void;
}
