// Bundles the console into a folder of static files: node build.js FOLDER
import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const folder = process.argv[2];

async function licenseOf(packageFolder) {
  const { name, version } = JSON.parse(await readFile(`${packageFolder}/package.json`, "utf8"));
  const file = (await readdir(packageFolder)).find((entry) => entry.startsWith("LICENSE"));
  return `${name} ${version}\n\n${await readFile(`${packageFolder}/${file}`, "utf8")}`;
}

await rm(folder, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: { console: "src/main.ts", "road-worker": "src/map/road-worker.ts" },
  outdir: folder,
  bundle: true,
  minify: true,
  target: "es2023",
  metafile: true,
  // Leaflet's stylesheet names the icons of controls that the console does not use.
  loader: { ".png": "empty" },
  banner: { js: "/* The licenses of the libraries in this file are in licenses.txt. */" },
  legalComments: "none",
  logLevel: "warning",
});

const packages = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/^node_modules\/(?:@[^/]+\/)?[^/]+/) ?? [],
);
const licenses = await Promise.all([...new Set(packages)].sort().map(licenseOf));
await writeFile(`${folder}/licenses.txt`, licenses.join(`\n${"-".repeat(80)}\n\n`));

// index.html comes last, because make takes it for the whole bundle.
for (const name of ["icon.svg", "index.html"]) {
  await writeFile(`${folder}/${name}`, await readFile(`static/${name}`));
}
