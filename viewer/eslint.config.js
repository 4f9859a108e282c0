import javascript from "@eslint/js";
import typescript from "typescript-eslint";

const asMarkup = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  javascript.configs.recommended,
  ...typescript.configs.strict,
  {
    rules: {
      eqeqeq: "error",
      "no-restricted-properties": [
        "error",
        ...asMarkup.map((property) => ({ property, message: "Text from a trace must stay text." })),
      ],
      "no-undef": "off", // tsc knows the browser's globals.
      "prefer-const": "error",
    },
  },
];
