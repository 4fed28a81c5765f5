"""A kernel's PTX as a C function that runs one thread until it has to wait. An unknown instruction is an error."""

import itertools
import re

# {0} is the result. Signed sums wrap, since the C is compiled with -fwrapv.
OPERATIONS = {
    "mov": "{1}",
    "add": "{1} + {2}",
    "sub": "{1} - {2}",
    "mul": "{1} * {2}",
    "mul.lo": "{1} * {2}",
    "mad.lo": "{1} * {2} + {3}",
    "div": "{1} / {2}",
    "div.rn": "{1} / {2}",
    "div.approx": "{1} / {2}",
    "rcp.rn": "1 / {1}",
    "rcp.approx": "1 / {1}",
    "neg": "-{1}",
    "and": "{1} & {2}",
    "or": "{1} | {2}",
    "xor": "{1} ^ {2}",
    "min": "{1} < {2} || {2} != {2} ? {1} : {2}",
    "max": "{1} > {2} || {2} != {2} ? {1} : {2}",
    "abs": "{1} < 0 ? -{1} : {1}",
    "copysign": "copysignf({2}, {1})",
    "fma.rn": "__builtin_fmaf({1}, {2}, {3})",
    "fma.rm": "rounded_down((double){1} * {2} + {3})",
    "sqrt.rn": "sqrtf({1})",
    "sqrt.approx": "sqrtf({1})",
    "ex2.approx": "exp2f({1})",
    "sin.approx": "sinf({1})",
    "cos.approx": "cosf({1})",
    "mul.hi": "(__int128){1} * {2} >> 8 * sizeof {0}",
    "bfi": "{2} & ~(((1ull << {4}) - 1) << {3}) | ({1} & ((1ull << {4}) - 1)) << {3}",
    "shf.l.wrap": "((uint64_t){2} << 32 | {1}) << ({3} & 31) >> 32",
}
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
SPECIAL = {"%tid.x": "t->tid", "%ctaid.x": "t->ctaid", "%dynamic_smem_size": "t->shared_bytes"}
PRELUDE = """
#include "machine.h"
static Word nowhere;
static Word *fault(Thread *t) { return t->state = FAULT, &nowhere; }
static Word *in_shared(Thread *t, uint64_t at, int size) {
    return at % size || at >= t->shared_bytes ? fault(t) : (Word *)(t->shared + at);
}
static Word *in_global(Thread *t, uint64_t at, int size) {
    at -= FIRST_ADDRESS;
    return at % size || at >= MEMORY_BYTES || !t->allocated[at / 4] ? fault(t) : (Word *)(t->memory + at);
}
static float rounded_down(double x) { return (float)x > x ? nextafterf(x, -INFINITY) : (float)x; }
#define LEAVE(why) { if (t->state != FAULT) t->state = why; return; }
"""


def translate(ptx):
    name, body = re.search(r"\.entry (\w+)\(.*?\{(.*)\}", re.sub(r"//.*", "", ptx), re.DOTALL).groups()
    body = re.sub(r"\{(%\w+), (%?\w+)\}", r"\1, \2", body)  # two halves of a word
    registers, stops, lines = {}, itertools.count(1), []
    for statement in re.split(r";|(?<=:)|[{}]", body):
        statement = statement.strip()
        if statement.endswith(":"):
            lines.append(statement + ";")
        elif statement and not statement.startswith((".reg", ".pragma")):
            guard, opcode, operands = re.fullmatch(r"(?:@(\S+)\s+)?(\S+)\s*(.*)", statement).groups()
            code = _instruction(opcode, re.split(r",\s*", operands), registers, stops)
            if guard:
                code = f"if ({'!' * guard.startswith('!')}{_value(guard.lstrip('!'), 'pred', registers)}) {{ {code} }}"
            lines.append(code)
    run = "void run(Thread *t) { register Word *r = t->registers; switch (t->resume) { case 0:;"
    return "\n".join([PRELUDE, f'char name[] = "{name}";', f"int registers = {len(registers)};", run, *lines, "}}"])


def _value(operand, kind, registers):
    if operand in SPECIAL:
        return SPECIAL[operand]
    if operand.startswith("_cudapy_smem"):
        return "0"
    if operand.startswith("0f"):
        return f"((Word){{.u32 = 0x{operand[2:]}}}).f32"
    if re.fullmatch(r"-?\d+|0x\w+", operand):
        return f"(({'u' * (kind[0] != 's')}int{32 if kind == 'pred' else kind[1:]}_t){operand}ull)"
    return f"r[{registers.setdefault(operand, len(registers))}].{kind}"


def _instruction(opcode, operands, registers, stops):
    def value(i, kind):
        return _value(operands[i], kind, registers)

    def wait(state):
        return f"t->resume = {(stop := next(stops))}; LEAVE({state}) case {stop}:;"

    def memory(i):
        base, _, offset = operands[i].strip("[]").partition("+")
        space = "shared" if "shared" in parts else "global"
        assert space in parts, f"{opcode} leaves the memory space to be found at run time, which is slow"
        base = _value(base, "u32" if re.fullmatch(r"%r\d+", base) else "u64", registers)
        return f"in_{space}(t, {base} + {offset or 0}, {int(kind[1:]) // 8})->{kind}"

    parts = [part for part in opcode.split(".") if part != "ftz"]
    head, kind = parts[0], parts[-1]
    wide = kind[0] + "64"
    match parts:
        case ["bra", *_]:
            return f"goto {operands[0]};"
        case ["bar", "sync"]:
            return wait("AT_BARRIER")
        case ["ret"] | ["trap"]:
            return f"LEAVE({'ENDED' if head == 'ret' else 'FAULT'})"
        case ["ld", "param", _]:
            return f"{value(0, kind)} = t->argument;"
        case ["ld", *_]:  # a narrow integer is extended to its register
            load = f"{value(0, kind if kind == 'f32' else wide)} = {memory(1)};"
            return wait("RUNNING") + load if "relaxed" in parts else load
        case ["st", *_]:
            return f"{memory(0)} = {value(1, kind)};"
        case ["mov", "b64"] if len(operands) == 3:
            return f"{value(0, kind)} = {value(1, 'u32')} | (uint64_t){value(2, 'u32')} << 32;"
        case ["cvt", "sat", "f32", "f32"]:
            return f"{value(0, kind)} = fminf(fmaxf({value(1, kind)}, 0), 1);"
        case ["cvt", "rn", "f32" as to, _] | ["cvt", to, _]:
            return f"{value(0, to)} = {value(1, kind)};"
        case ["setp", how, _]:
            a, b = value(1, kind), value(2, kind)
            unordered = f"{a} != {a} || {b} != {b} || " * how.endswith("u")
            return f"{value(0, 'pred')} = {unordered}{a} {COMPARISONS[how[:2]]} {b};"
        case ["selp", _]:
            return f"{value(0, kind)} = {value(3, 'pred')} ? {value(1, kind)} : {value(2, kind)};"
        case ["not", _]:
            return f"{value(0, kind)} = {'!' if kind == 'pred' else '~'}{value(1, kind)};"
        case ["shl" | "shr", _]:
            return f"{value(0, kind)} = {value(1, kind)} {'<<' if head == 'shl' else '>>'} {value(2, 'u32')};"
        case ["mul", "wide", _]:
            return f"{value(0, wide)} = ({'u' * (kind[0] == 'u')}int64_t){value(1, kind)} * {value(2, kind)};"
    values = [value(i, kind) for i in range(len(operands))]
    return f"{values[0]} = {OPERATIONS['.'.join(parts[:-1])].format(*values)};"
