#include "corpus.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

enum { CAPACITY = 64 << 10 };

static _Noreturn void give_up(const char *path)
{
    perror(path);
    exit(2);
}

corpus_walk corpus_walk_from(int count, char **words)
{
    if (count < 3 || count > 4 || strtoul(words[1], NULL, 10) == 0) {
        (void)fputs("expected FOLDER EVERY MUTANTS [LATEST]\n", stderr);
        exit(2);
    }
    return (corpus_walk){words[0], (unsigned)strtoul(words[1], NULL, 10),
                         (unsigned)strtoul(words[2], NULL, 10), count > 3 ? words[3] : NULL};
}

static void read_seed(const char *folder, const char *name, draft *seed)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "rb");
    if (file == NULL)
        give_up(path);
    seed->size = fread(seed->text, 1, seed->capacity, file);
    (void)fclose(file);
}

static void save(const char *path, const draft *ir)
{
    (void)remove(path); /* Some file systems flush a file that is overwritten. */
    FILE *file = fopen(path, "wb");
    if (file == NULL || fwrite(ir->text, 1, ir->size, file) != ir->size || fclose(file) != 0)
        give_up(path);
}

static int is_seed(const struct dirent *entry) { return entry->d_name[0] != '.'; }

size_t corpus_visit(const corpus_walk *walk, void (*visit)(const char *name, const draft *ir))
{
    static char seed_text[CAPACITY], text[CAPACITY];
#ifdef __GLIBC__ /* Otherwise most of the time goes to the page faults of each new thread. */
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_ARENA_MAX, 1);
#endif
    struct dirent **entries;
    int count = scandir(walk->folder, &entries, is_seed, alphasort);
    if (count < 0)
        give_up(walk->folder);
    size_t visits = 0;
    for (int i = 0; i < count; free(entries[i++])) {
        dice d = {0};
        for (const char *c = entries[i]->d_name; *c != '\0'; c++)
            d.state = roll(&d) + (unsigned char)*c;
        if (roll_below(&d, walk->every) != 0)
            continue;
        draft seed = {seed_text, 0, CAPACITY};
        read_seed(walk->folder, entries[i]->d_name, &seed);
        for (unsigned mutant = 0; mutant <= walk->mutants; mutant++, visits++) {
            draft ir = {memcpy(text, seed.text, seed.size), seed.size, CAPACITY};
            if (mutant > 0)
                set_flavour(&ir, 1 + roll_below(&d, 100000));
            if (mutant > 2) /* The first two only meet other data. */
                mutate(&ir, &d);
            char name[NAME_MAX + 16];
            (void)snprintf(name, sizeof name, "%s/%u", entries[i]->d_name, mutant);
            if (walk->latest != NULL)
                save(walk->latest, &ir);
            visit(name, &ir);
        }
    }
    free((void *)entries);
    return visits;
}
