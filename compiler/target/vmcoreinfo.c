#include "compiler/target/vmcoreinfo.h"

#include "compiler/target/kernel.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Returns the note's text with a newline in front, so that every key follows one. */
static const char *find_note(struct arena *arena, Elf *core) {
    GElf_Phdr segment;
    if (!gelf_getphdr(core, 0, &segment) || segment.p_type != PT_NOTE)
        return "";
    Elf_Data *notes = elf_getdata_rawchunk(core, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_NHDR);
    GElf_Nhdr note;
    for (size_t next = 0, name, text; (next = gelf_getnote(notes, next, &note, &name, &text));)
        if (strcmp((const char *)notes->d_buf + name, "VMCOREINFO") == 0)
            return arena_printf(arena, "\n%.*s", (int)note.n_descsz, (const char *)notes->d_buf + text);
    return "";
}

static const char *read_note(struct arena *arena) {
    int fd = open("/proc/kcore", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return "";
    elf_version(EV_CURRENT);
    Elf *core = elf_begin(fd, ELF_C_READ, NULL);
    const char *text = find_note(arena, core);
    elf_end(core);
    close(fd);
    return text;
}

uint64_t target_vmcoreinfo(struct target *target, const char *key) {
    struct arena *arena = target_arena(target);
    const char **text = target_memory(target, "vmcoreinfo", sizeof *text);
    if (!*text)
        *text = read_note(arena);
    const char *line = strstr(*text, arena_printf(arena, "\n%s=", key));
    return line ? strtoull(strchr(line, '=') + 1, NULL, 0) : 0;
}
