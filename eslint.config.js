import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build/", ".cache/", "**/dist/"] },
  js.configs.recommended,
  {
    rules: {
      curly: "error",
      eqeqeq: "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { ignores: ["web/**"], languageOptions: { globals: globals.nodeBuiltin } },
  { files: ["web/**"], languageOptions: { globals: globals.browser } },
  // Build scripts and browser tests hold code for both sides.
  { files: ["web/**/*.mjs", "tests/web/**"], languageOptions: { globals: { ...globals.nodeBuiltin, ...globals.browser } } },
];
