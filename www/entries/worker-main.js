import { answer, initSync } from "wasm:app";
import { serve } from "../page/serve.js";

serve({ answer, initSync });
