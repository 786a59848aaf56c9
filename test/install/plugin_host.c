// Twice loads a plug-in that links cleat, runs its `main`, and sees that closing it unloads cleat too.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void require(int condition, const char* failure) {
    if (!condition) {
        fprintf(stderr, "%s\n", failure);
        exit(EXIT_FAILURE);
    }
}

static int cleat_is_loaded(void) {
    void* const library = dlopen("libcleat.so.0", RTLD_NOW | RTLD_NOLOAD);
    return library && dlclose(library) == 0;
}

int main(int argc, char** argv) {
    require(argc == 2, "usage: host PLUGIN");
    for (int round = 0; round < 2; ++round) {
        void* const plugin = dlopen(argv[1], RTLD_NOW);
        require(plugin != NULL, dlerror());
        require(cleat_is_loaded(), "the plug-in did not load cleat");
        int (*const run)(void) = (int (*)(void))dlsym(plugin, "main");
        require(run && run() == 0, "the plug-in failed");
        dlclose(plugin);
        require(!cleat_is_loaded(), "cleat stayed loaded");
        puts("unloaded");
    }
}
