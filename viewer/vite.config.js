export default {
  build: {
    emptyOutDir: true,
    lib: { entry: "src/main.ts", formats: ["iife"], name: "assay", fileName: () => "viewer.js", cssFileName: "viewer" },
    target: "es2022",
  },
};
