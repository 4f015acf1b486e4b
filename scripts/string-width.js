// yargs lays out the help on every run, with a package that takes as long as Node's start to learn the width of emoji.
// The help has none, and no colours either, so the bundle has this in its place.
export default (text) => text.length;
