/* Runs a virtual machine whose only CPU, number 3, executes 25 CPUIDs, 10 OUTs and a HLT.
 * Serving each OUT takes at least 2 ms.
 *
 * cflags: -static
 */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    VCPU_ID = 3
};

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

static int control(int fd, unsigned long request, const void *argument) {
    int result = ioctl(fd, request, argument);
    if (result < 0)
        err(1, "KVM request %#lx", request);
    return result;
}

int main(void) {
    static _Alignas(PAGE) char memory[PAGE];
    memcpy(memory, code, sizeof code);
    int machine = control(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, NULL);
    control(
        machine, KVM_SET_USER_MEMORY_REGION,
        &(struct kvm_userspace_memory_region){.memory_size = PAGE, .userspace_addr = (unsigned long)memory});

    int cpu = control(machine, KVM_CREATE_VCPU, (void *)VCPU_ID);
    struct kvm_sregs segments;
    control(cpu, KVM_GET_SREGS, &segments);
    segments.cs.base = segments.cs.selector = 0;
    control(cpu, KVM_SET_SREGS, &segments);
    control(cpu, KVM_SET_REGS, &(struct kvm_regs){.rflags = 2});

    struct kvm_run *run = mmap(NULL, sizeof *run, PROT_READ, MAP_SHARED, cpu, 0);
    for (control(cpu, KVM_RUN, NULL); run->exit_reason == KVM_EXIT_IO; control(cpu, KVM_RUN, NULL))
        usleep(2000);
    return run->exit_reason != KVM_EXIT_HLT;
}
