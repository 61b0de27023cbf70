#include "store/digest.h"

#include "base/hex.h"
#include "base/memory.h"
#include "base/platform/system.h"

enum { SHA256_SIZE = 32, READ_SIZE = 1 << 18 };

void digest_add(struct digest *digest, const void *bytes, size_t size) {
    if (!digest->context && !digest->failed) {
        digest->context = EVP_MD_CTX_new();
        digest->failed = !digest->context || !EVP_DigestInit_ex(digest->context, EVP_sha256(), NULL);
    }
    digest->failed = digest->failed || !EVP_DigestUpdate(digest->context, bytes, size);
    digest->size += size;
}

bool digest_add_rest(struct digest *digest, struct file *file, const struct progress *progress, struct error *err) {
    struct file_info info;
    uint8_t *block = memory_alloc(READ_SIZE);
    bool ok = block ? file_get_info(file, &info, err) : fail_out_of_memory(err);
    for (size_t got = READ_SIZE; ok && got == READ_SIZE;) {
        ok = progress_step(progress, "hashing", digest->size, info.size, err) &&
             file_read_at(file, digest->size, block, READ_SIZE, &got, err);
        digest_add(digest, block, ok ? got : 0);
    }
    memory_free(block);
    return ok;
}

bool digest_finish(struct digest *digest, char text[SHA256_TEXT_SIZE], struct error *err) {
    uint8_t hash[SHA256_SIZE];
    digest_add(digest, "", 0);
    bool ok = !digest->failed && EVP_DigestFinal_ex(digest->context, hash, NULL);
    digest_deinit(digest);
    if (!ok) {
        return fail_out_of_memory(err);
    }
    hex_encode(hash, sizeof hash, text);
    return true;
}

void digest_deinit(struct digest *digest) {
    EVP_MD_CTX_free(digest->context);
    *digest = (struct digest){0};
}

bool digest_text(const char *input, char text[SHA256_TEXT_SIZE], struct error *err) {
    struct digest digest = {0};
    digest_add(&digest, input, strlen(input));
    return digest_finish(&digest, text, err);
}

bool random_hex(char *text, size_t size, struct error *err) {
    uint8_t bytes[SHA256_SIZE];
    if (!system_random(bytes, size / 2)) {
        return FAIL(err, ERROR_CODE_INTERNAL, "Try again.", "The system gave no random bytes.");
    }
    hex_encode(bytes, size / 2, text);
    return true;
}
