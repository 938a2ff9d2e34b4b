// scripts/lint names the files: those of the page's scripts that are newer than the list in it.
import js from "@eslint/js";
import globals from "globals";

export default [js.configs.recommended, { languageOptions: { globals: globals.browser } }];
