import { isIPv6 } from "node:net";
import { string, type Value } from "../values.ts";
import { type Family, fixed, integer, reject, strings, text, unsure, variadic } from "./builtin.ts";

interface Network {
  readonly bits: 32 | 128;
  readonly first: bigint;
  readonly prefix: number;
}

function sizeOf({ bits, prefix }: Omit<Network, "first">): bigint {
  return 1n << BigInt(bits - prefix);
}

function parseAddress(address: string): bigint {
  if (isIPv6(address) && !address.includes("%")) {
    if (address.includes(".")) unsure("an IPv4 address inside an IPv6 one");
    const [head = [], tail = []] = address.split("::").map((half) => half.split(":").filter(Boolean));
    const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail];
    return BigInt(`0x${groups.map((group) => group.padStart(4, "0")).join("")}`);
  }
  const octets = address.split(".");
  if (octets.length !== 4 || octets.some((octet) => !/^\d+$/.test(octet) || Number(octet) > 255)) {
    reject("a network must be in CIDR notation");
  }
  return octets.reduce((total, octet) => total * 256n + BigInt(octet), 0n);
}

function parseNetwork(value: Value | undefined): Network {
  const [, address = "", length] = /^(.*)\/(\d+)$/.exec(text(value)) ?? [];
  const [start, prefix, bits] = [parseAddress(address), Number(length), address.includes(":") ? 128 : 32] as const;
  if (prefix > bits) reject("a network's prefix is longer than its address");
  return { bits, prefix, first: start - (start % sizeOf({ bits, prefix })) };
}

function formatAddress(address: bigint, bits: Network["bits"]): string {
  if (bits === 32) return [24n, 16n, 8n, 0n].map((shift) => (address >> shift) & 255n).join(".");
  if (address >> 32n === 0xffffn) unsure("an IPv4 address inside an IPv6 one");
  const groups = address.toString(16).padStart(32, "0").match(/.{4}/g) ?? [];
  // A URL writes its host in the canonical short form.
  return new URL(`http://[${groups.join(":")}]`).hostname.slice(1, -1);
}

function formatNetwork({ first, bits, prefix }: Network): string {
  return `${formatAddress(first, bits)}/${prefix}`;
}

function extended(network: Network, newBits: Value): Network {
  const prefix = network.prefix + integer(newBits);
  if (prefix < network.prefix) unsure("a subnet that is larger than its network");
  return prefix > network.bits ? reject("the network is too small for such a subnet") : { ...network, prefix };
}

function cidrhost(prefix: Value, hostNumber: Value): Value {
  const [network, host] = [parseNetwork(prefix), BigInt(integer(hostNumber))];
  const offset = host < 0n ? sizeOf(network) + host : host;
  if (offset < 0n || offset >= sizeOf(network)) reject("the network has no host with that number");
  return string(formatAddress(network.first + offset, network.bits));
}

function cidrsubnet(prefix: Value, newBits: Value, subnetNumber: Value): Value {
  const network = parseNetwork(prefix);
  const subnet = extended(network, newBits);
  const offset = BigInt(integer(subnetNumber)) * sizeOf(subnet);
  if (offset < 0n) unsure("a negative subnet number");
  if (offset >= sizeOf(network)) reject("the network has no subnet with that number");
  return string(formatNetwork({ ...subnet, first: network.first + offset }));
}

function cidrsubnets([prefix, ...extensions]: readonly Value[]): Value {
  const network = parseNetwork(prefix);
  let free = network.first;
  const subnets = extensions.map((newBits) => {
    if (integer(newBits) < 1) reject("a subnet must be smaller than its network");
    const subnet = extended(network, newBits);
    const size = sizeOf(subnet);
    const first = ((free + size - 1n) / size) * size;
    free = first + size;
    if (free > network.first + sizeOf(network)) reject("the network is too small for these subnets");
    return formatNetwork({ ...subnet, first });
  });
  return strings(subnets);
}

export const networkFunctions: Family = {
  cidrhost: fixed(cidrhost),
  cidrnetmask: fixed((prefix) => {
    const network = parseNetwork(prefix);
    if (network.bits !== 32) reject("only an IPv4 network has a netmask");
    return string(formatAddress((1n << 32n) - sizeOf(network), 32));
  }),
  cidrsubnet: fixed(cidrsubnet),
  cidrsubnets: variadic(1, cidrsubnets),
};
