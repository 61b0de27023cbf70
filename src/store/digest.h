// SHA-256 and random names, as lower-case hex.
#pragma once

#include <openssl/evp.h>

#include "base/platform/file.h"
#include "base/progress.h"

enum { SHA256_TEXT_SIZE = 65 };

// Starts at zero.
struct digest {
    EVP_MD_CTX *context;
    uint64_t size; // hashed so far
    bool failed;
};

void digest_add(struct digest *digest, const void *bytes, size_t size);

// Adds what the file holds past the digest's `size`, in the phase "hashing".
MUST_USE bool digest_add_rest(struct digest *digest, struct file *file, const struct progress *progress,
                              struct error *err);

// Leaves the digest at zero, as does digest_deinit.
MUST_USE bool digest_finish(struct digest *digest, char text[SHA256_TEXT_SIZE], struct error *err);
void digest_deinit(struct digest *digest);

MUST_USE bool digest_text(const char *input, char text[SHA256_TEXT_SIZE], struct error *err);

// Fills `size` characters, the terminator included: an odd number up to SHA256_TEXT_SIZE. Fit for secrets.
MUST_USE bool random_hex(char *text, size_t size, struct error *err);
