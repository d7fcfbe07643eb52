import { answer, initSync } from "wasm:extras";
import { serve } from "../page/serve.js";

serve({ answer, initSync });
