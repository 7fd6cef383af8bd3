/* Runs a virtual machine whose only CPU, number 3, makes 25 requests that the kernel serves and 10 that
 * take this program at least 2 ms each, and then ends. On x86-64 these are CPUIDs, OUTs and a HLT. On arm64
 * they are HVCs, stores to a device, and a load from it.
 *
 * cflags: -static
 */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    VCPU_ID = 3
};

static int control(int fd, unsigned long request, const void *argument) {
    int result = ioctl(fd, request, argument);
    if (result < 0)
        err(1, "KVM request %#lx", request);
    return result;
}

#ifdef __x86_64__

/* In real mode. */
static const char code[] = "\xbe\x19\x00" /* mov $25, %si */
                           "\x0f\xa2"     /* 1: cpuid */
                           "\x4e"         /* dec %si */
                           "\x75\xfb"     /* jnz 1b */
                           "\xbe\x0a\x00" /* mov $10, %si */
                           "\xe6\x10"     /* 2: out %al, $0x10 */
                           "\x4e"         /* dec %si */
                           "\x75\xfb"     /* jnz 2b */
                           "\xf4";        /* hlt */

static void prepare(int machine, int cpu) {
    (void)machine;
    struct kvm_sregs segments = {0};
    control(cpu, KVM_GET_SREGS, &segments);
    segments.cs.base = segments.cs.selector = 0;
    control(cpu, KVM_SET_SREGS, &segments);
    control(cpu, KVM_SET_REGS, &(struct kvm_regs){.rflags = 2});
}

static bool is_request(const struct kvm_run *run) {
    return run->exit_reason == KVM_EXIT_IO;
}

#define LAST_EXIT KVM_EXIT_HLT

#else

static const unsigned code[] = {
    0x52800333, /* mov w19, #25 */
    0xd2800000, /* 1: mov x0, #0 */
    0xd4000002, /* hvc #0 */
    0x51000673, /* sub w19, w19, #1 */
    0x35ffffb3, /* cbnz w19, 1b */
    0x52800153, /* mov w19, #10 */
    0xd2a00034, /* mov x20, #0x10000 */
    0xb9000293, /* 2: str w19, [x20] */
    0x51000673, /* sub w19, w19, #1 */
    0x35ffffd3, /* cbnz w19, 2b */
    0xb9400293, /* ldr w19, [x20] */
};

/* The CPU starts at address 0. */
static void prepare(int machine, int cpu) {
    struct kvm_vcpu_init kind = {0};
    control(machine, KVM_ARM_PREFERRED_TARGET, &kind);
    control(cpu, KVM_ARM_VCPU_INIT, &kind);
}

static bool is_request(const struct kvm_run *run) {
    return run->exit_reason == KVM_EXIT_MMIO && run->mmio.is_write;
}

#define LAST_EXIT KVM_EXIT_MMIO

#endif

int main(void) {
    static _Alignas(PAGE) char memory[PAGE];
    memcpy(memory, code, sizeof code);
    int machine = control(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, NULL);
    control(
        machine, KVM_SET_USER_MEMORY_REGION,
        &(struct kvm_userspace_memory_region){.memory_size = PAGE, .userspace_addr = (unsigned long)memory});

    int cpu = control(machine, KVM_CREATE_VCPU, (void *)VCPU_ID);
    prepare(machine, cpu);

    struct kvm_run *run = mmap(NULL, sizeof *run, PROT_READ, MAP_SHARED, cpu, 0);
    for (control(cpu, KVM_RUN, NULL); is_request(run); control(cpu, KVM_RUN, NULL))
        usleep(2000);
    return run->exit_reason != LAST_EXIT;
}
