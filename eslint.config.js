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
  {
    files: ["web/**/*.jsx"],
    languageOptions: { parserOptions: { ecmaFeatures: { jsx: true } } },
    // This rule does not see a use in JSX; tsc does.
    rules: { "no-unused-vars": ["error", { varsIgnorePattern: "^[A-Z]" }] },
  },
  // Build scripts and browser tests hold code for both sides.
  { files: ["web/**/*.mjs", "tests/web/**", "bench/web.js"], languageOptions: { globals: { ...globals.nodeBuiltin, ...globals.browser } } },
];
