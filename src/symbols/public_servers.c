#include "symbols/public_servers.h"

#include "base/utf8.h"

const struct public_server public_servers[PUBLIC_SERVER_COUNT] = {
    [PUBLIC_SERVER_CHROMIUM] = {"https://chromium-browser-symsrv.commondatastorage.googleapis.com",
                                "Chromium family (Chrome, Chromium, Electron, CEF)"},
    [PUBLIC_SERVER_MICROSOFT] = {"https://msdl.microsoft.com/download/symbols", "Microsoft public symbols",
                                 "https://*.blob.core.windows.net"},
};

static const char *const unpublished_names[] = {"ffmpeg", "ffprobe", "ffplay", NULL};
static const char *const chromium_names[] = {"chrome", "chromium", "electron", "libcef", NULL};
static const char *const microsoft_names[] = {
    "ntoskrnl", "ntdll",     "kernel32",  "kernelbase", "win32k",  "win32u",   "user32",     "gdi32",    "advapi32",
    "rpcrt4",   "combase",   "ole32",     "oleaut32",   "shell32", "shlwapi",  "msvcrt",     "ucrtbase", "vcruntime",
    "msvcp",    "fltmgr",    "mssecflt",  "wdf01000",   "wdfldr",  "mpengine", "mpsvc",      "msedge",   "dxgi",
    "d3d11",    "d3d12",     "d2d1",      "dwrite",     "dwmapi",  "dwmcore",  "windows.ui", "wininet",  "winhttp",
    "afd.sys",  "netio.sys", "tcpip.sys", "http.sys",   "coreclr", "clrjit",   "ntfs.sys",   NULL};
static const char *const microsoft_folders[] = {"\\windows\\", "\\systemroot\\", "\\dotnet\\", "\\microsoft.net\\",
                                                NULL};

static bool contains_any(const char *text, const char *const *parts) {
    for (; *parts; parts++) {
        if (fold_contains(text, *parts)) {
            return true;
        }
    }
    return false;
}

bool module_has_no_public_symbols(const char *module) {
    return contains_any(module, unpublished_names);
}

const struct public_server *public_server_for(const char *module, const char *path) {
    if (module_has_no_public_symbols(module)) {
        return NULL;
    }
    if (contains_any(module, chromium_names) || fold_equal(module, "cef")) {
        return &public_servers[PUBLIC_SERVER_CHROMIUM];
    }
    if (contains_any(module, microsoft_names) || fold_equal(module, "clr") || contains_any(path, microsoft_folders)) {
        return &public_servers[PUBLIC_SERVER_MICROSOFT];
    }
    return NULL;
}
