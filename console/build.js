// Bundles each page into a folder of static files: node build.js SHARE_FOLDER
import { createHash } from "node:crypto";
import { cp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";

/** Each folder's scripts. The console comes last, because make takes its index.html for all of the bundles. */
const PAGES = {
  driver: { driver: "src/driver/main.ts" },
  ride: { ride: "src/rider/main.ts" },
  console: { console: "src/main.ts", "tick-worker": "src/api/tick-worker.ts" },
};

async function licenseOf(packageFolder) {
  const { name, version, license } = JSON.parse(await readFile(`${packageFolder}/package.json`, "utf8"));
  const file = (await readdir(packageFolder)).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version}\n\n${file ? await readFile(`${packageFolder}/${file}`, "utf8") : license}`;
}

/** A service worker is installed again only if its own text changes, so that must name the release. */
async function stampWorker(folder) {
  const files = (await readdir(folder))
    .filter((file) => !["worker.js", "licenses.txt"].includes(file))
    .sort();
  const hash = createHash("sha256");
  for (const file of files) hash.update(await readFile(`${folder}/${file}`));
  const stamp = `const RELEASE = "${hash.digest("hex").slice(0, 16)}";\nconst FILES = ${JSON.stringify(["./", ...files])};\n`;
  await writeFile(`${folder}/worker.js`, stamp + (await readFile(`${folder}/worker.js`, "utf8")));
}

async function bundle(name, entryPoints) {
  const folder = `${process.argv[2]}/${name}`;
  await rm(folder, { recursive: true, force: true });
  const { metafile } = await build({
    entryPoints,
    outdir: folder,
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2023",
    metafile: true,
    // Leaflet's stylesheet names the icons of controls that the pages do not use.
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
  await cp("static/icon.svg", `${folder}/icon.svg`);
  await cp(`static/${name}`, folder, { recursive: true });
  if (name === "driver") await stampWorker(folder);
}

for (const [name, entryPoints] of Object.entries(PAGES)) await bundle(name, entryPoints);
