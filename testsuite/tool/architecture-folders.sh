# shellcheck shell=bash disable=SC2016
# on: host
# Registers, system call numbers and whatever else knows one processor stand only in the folders named arch.

patterns=(
    '\b([re][abcd]x|[re][sd]i|[re][sbi]p|r(8|9|1[0-5])d|R[ABCD]X|R[SD]I|R[SBI]P)\b'
    '\b(orig_[re]?ax|orig_x0|eflags|[fg]sbase|pstate|syscallno|tp_value)\b'
    'register\(("|[0-9])|__context\([0-9]{2}'
    '\b(EM|R)_(X86_64|386|AARCH64)|__(x86_64|aarch64)__|\bARCH_(X86_64|ARM64)|__(x64|ia32|arm64)_|<asm/ptrace'
    '(^|[^"])__NR_|\b(syscall|SYSCALL_KEY|syscall_name)\([0-9]|(syscall_nr|\$syscall|syscall_number\([^)]*\)) *[=!]= *[0-9]'
)

# offenders DIRECTORY...: comments may name a register as an example, and @const("__NR_read") suits any processor.
offenders() {
    grep -rnE --include='*.'{c,h,def,stp,stpm} --exclude-dir=arch "${patterns[@]/#/-e}" "$@" |
        grep -vE '^[^:]*:[0-9]+: *(/\*|\* |//|#( |$))' || true
}

mkdir samples
printf '%s\n' 'x = u_register("di")' 'regs->orig_ax' 'offsetof(struct pt_regs, rdi)' 'return __context(19)' \
    'syscall(335);' 'if (syscall_nr == 59) next' '#ifdef __x86_64__' >samples/wrong.stp
assert_equal 7 "$(offenders samples | wc -l)"

offenders "$TOP"/{compiler,runtime,tapsets,examples} >found
assert_empty found
