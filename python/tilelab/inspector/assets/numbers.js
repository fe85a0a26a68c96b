// Reads elements of each dtype exactly, and spells numbers.

function narrowFloat(code, exponentBits, fractionBits, hasInfinity) {
  const [top, unit] = [2 ** exponentBits - 1, 2 ** fractionBits];
  const [exponent, fraction] = [(code >> fractionBits) & top, code % unit];
  const sign = code >> (exponentBits + fractionBits) ? -1 : 1;
  if (exponent === top && hasInfinity) return fraction ? NaN : sign * Infinity;
  if (exponent === top && fraction === unit - 1) return NaN;
  const significand = fraction / unit + (exponent ? 1 : 0);
  return sign * significand * 2 ** (Math.max(exponent, 1) - (top >> 1));
}

const READERS = {
  FP64: (view, at) => view.getFloat64(at, true),
  FP32: (view, at) => view.getFloat32(at, true),
  FP16: (view, at) => narrowFloat(view.getUint16(at, true), 5, 10, true),
  BF16: (view, at) => narrowFloat(view.getUint16(at, true), 8, 7, true),
  FP8E5M2: (view, at) => narrowFloat(view.getUint8(at), 5, 2, true),
  FP8E4M3FN: (view, at) => narrowFloat(view.getUint8(at), 4, 3, false),
  FP8E8M0: (view, at) => (view.getUint8(at) === 255 ? NaN : 2 ** (view.getUint8(at) - 127)),
  INT8: (view, at) => view.getInt8(at),
  INT16: (view, at) => view.getInt16(at, true),
  INT32: (view, at) => view.getInt32(at, true),
  INT64: (view, at) => view.getBigInt64(at, true),
  UINT8: (view, at) => view.getUint8(at),
  UINT16: (view, at) => view.getUint16(at, true),
  UINT32: (view, at) => view.getUint32(at, true),
  UINT64: (view, at) => view.getBigUint64(at, true),
};

const dtypeOf = (operand) => operand.dtype.replace(/^DT_/, "");
const isShownAsCodes = (operand) => !(dtypeOf(operand) in READERS);
const readerOf = (operand) => READERS[dtypeOf(operand)] ?? READERS[`UINT${8 * operand.size}`];
const exactText = (number) => (Object.is(number, -0) ? "-0" : String(number));
const hex = (number) => `${number < 0 ? "-" : ""}0x${Math.abs(number).toString(16)}`;
const byteRange = (first, end) => `bytes [${hex(first)}, ${hex(end)})`;

function shortText(number, digits) {
  if (Math.abs(number) === Infinity) return number < 0 ? "-∞" : "∞";
  if (Number.isInteger(number) && Math.abs(number) < 1e6) return exactText(number);
  const rounded = Number(number.toPrecision(digits));
  return Math.abs(rounded) >= 1e6 ? rounded.toExponential() : String(rounded);
}

function sizeText(bytes) {
  return bytes < 1024 ? `${bytes} B` : `${Number((bytes / 1024).toFixed(1))} KiB`;
}
