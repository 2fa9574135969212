#!/usr/bin/env node
// A RecordIO driver to start from: copy it, and call your own code in readRecords and writeRecord.
//
//     mxref-conform --driver 'node recordio_driver.mjs'

import { createInterface } from "node:readline";

const MAGIC = Buffer.from("0a23d7ce", "hex");
const [WHOLE, FIRST, MIDDLE, LAST] = [0, 1, 2, 3];
const FLAG_UNIT = 2 ** 29;

const HELLO = {
  protocol: 1,
  name: "javascript-starter",
  version: "1",
  ops: ["recordio.read", "recordio.write"],
  // Leave this out if your reader cannot tell a truncated file from a corrupt one.
  features: ["error-codes"],
};

class Damage extends Error {
  constructor(code, what, offset) {
    super(`${what} at offset ${offset}`);
    this.code = code;
  }
}

const padding = (length) => -length & 3;

// Gives each whole record, and throws at the first fault (REC-READ, REC-FAULT).
function* readRecords(data) {
  let pieces = [];
  for (let offset = 0; offset < data.length || pieces.length > 0; ) {
    const magic = data.subarray(offset, offset + 4);
    if (!magic.equals(MAGIC.subarray(0, magic.length))) {
      throw new Damage("corrupt", "no magic", offset);
    }
    if (data.length - offset < 8) throw new Damage("truncated", "no whole header", offset);
    const word = data.readUInt32LE(offset + 4);
    const [flag, length] = [Math.floor(word / FLAG_UNIT), word % FLAG_UNIT];
    if (!(pieces.length > 0 ? [MIDDLE, LAST] : [WHOLE, FIRST]).includes(flag)) {
      throw new Damage("corrupt", `flag ${flag} out of order`, offset);
    }
    const continued = flag === FIRST || flag === MIDDLE;
    if (continued && length % 4 !== 0) throw new Damage("corrupt", "an unaligned cut", offset);
    const end = offset + 8 + length + padding(length);
    if (end > data.length) throw new Damage("truncated", "the file ends in the fragment", offset);
    pieces.push(data.subarray(offset + 8, offset + 8 + length));
    offset = end;
    if (continued) {
      pieces.push(MAGIC);
    } else {
      yield Buffer.concat(pieces);
      pieces = [];
    }
  }
}

function fragment(flag, data) {
  const word = Buffer.alloc(4);
  word.writeUInt32LE(flag * FLAG_UNIT + data.length);
  return Buffer.concat([MAGIC, word, data, Buffer.alloc(padding(data.length))]);
}

// Cuts the record at each aligned magic, and frames the pieces (REC-WRITE).
function writeRecord(record) {
  const fragments = [];
  let start = 0;
  for (let cut = record.indexOf(MAGIC); cut >= 0; cut = record.indexOf(MAGIC, cut + 1)) {
    if (cut % 4 !== 0) continue;
    fragments.push(fragment(start === 0 ? FIRST : MIDDLE, record.subarray(start, cut)));
    start = cut + MAGIC.length;
  }
  fragments.push(fragment(start === 0 ? WHOLE : LAST, record.subarray(start)));
  return Buffer.concat(fragments);
}

// Translates one request. A driver never repairs what the implementation gives.
function answer(op, args) {
  if (op === "hello") return { ok: HELLO };
  if (op === "recordio.write") {
    const written = args.records.map((record) => writeRecord(Buffer.from(record, "hex")));
    return { ok: { bytes: Buffer.concat(written).toString("hex") } };
  }
  if (op === "recordio.read") {
    const records = [];
    try {
      for (const record of readRecords(Buffer.from(args.bytes, "hex"))) {
        records.push(record.toString("hex"));
      }
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
      return { error: error.code, message: error.message, partial: { records } };
    }
    return { ok: { records } };
  }
  return { unsupported: op };
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, op, args } = JSON.parse(line);
  console.log(JSON.stringify({ id, ...answer(op, args) }));
}
