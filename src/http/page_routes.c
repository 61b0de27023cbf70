// The web page. web/build.mjs makes it one file, with a policy that admits only that file's script and style.
#include "base/embedded.h"
#include "http/routes.h"

extern const struct embedded_folder web_files;

bool answer_page(struct request *request) {
    const struct embedded_file *page = embedded_find(&web_files, "index.html");
    const struct embedded_file *policy = embedded_find(&web_files, "policy.txt");
    if (!page || !policy) {
        return FAIL(&request->err, ERROR_CODE_INTERNAL, "Build the program again.", "This build has no web page.");
    }
    reply_header(request, "Content-Security-Policy", policy->bytes);
    return reply_bytes(request, 200, "text/html; charset=utf-8", page->bytes, page->size);
}
