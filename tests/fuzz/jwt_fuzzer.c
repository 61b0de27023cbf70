// A header, claims and a key set, on three lines. Nothing here has a private key, so no token may pass as signed.
#include "fuzz/fuzzing.h"
#include "http/jwt.h"

// The curve's generator, which is a valid public key.
#define ELLIPTIC_KEY                                                                                         \
    "{\"kty\":\"EC\",\"crv\":\"P-256\",\"kid\":\"k\",\"x\":\"axfR8uEsQkf4vOblY6RA8ncDfYEt6zOg9KE5RdiYwpY\"," \
    "\"y\":\"T-NC4v4af5uO5-tKfA-eFivOM1drMV7Oy7ZAaDe_UfU\"}"

void write_seeds(struct arena *arena) {
    char modulus[343] = {0};
    memset(modulus, 'x', sizeof modulus - 1);
    const char *claims = "{\"iss\":\"https://issuer.test\",\"aud\":[\"api\"],\"sub\":\"a\",\"exp\":2000,\"nbf\":1}";
    add_text_seed(arena_format(arena, "{\"alg\":\"ES256\",\"kid\":\"k\"}\n%s\n{\"keys\":[" ELLIPTIC_KEY "]}", claims));
    add_text_seed(arena_format(arena,
                               "{\"alg\":\"RS256\",\"typ\":\"JWT\"}\n%s\n{\"keys\":[{\"kty\":\"RSA\",\"use\":\"sig\","
                               "\"e\":\"AQAB\",\"n\":\"%s\"}]}",
                               claims, modulus));
}

static struct bytes next_line(struct bytes *rest) {
    const uint8_t *end = memchr(rest->data, '\n', rest->size);
    struct bytes line = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    *rest = (struct bytes){rest->data + line.size + (end != NULL), rest->size - line.size - (end != NULL)};
    return line;
}

static void add_part(struct text *token, struct bytes part) {
    uint8_t *encoded = ARENA_NEW(token->arena, uint8_t, 2 * part.size + 8);
    EVP_EncodeBlock(encoded, part.data, (int)part.size);
    for (; *encoded && *encoded != '='; encoded++) {
        text_add_char(token, *encoded == '+' ? '-' : *encoded == '/' ? '_' : (char)*encoded);
    }
}

static void check(struct arena *arena, const char *token, const struct jwt_keys *keys) {
    struct jwt jwt;
    struct error err = {0};
    if (jwt_parse(arena, token, &jwt, &err) &&
        jwt_check_claims(&jwt, "https://issuer.test", "api,other", 1000000000, &err)) {
        REQUIRE(jwt_check_signature(&jwt, keys) != JWT_SIGNED);
    } else {
        require_clear_error(&err);
    }
    jwt_deinit(&jwt);
}

void fuzz(struct arena *arena, struct bytes input) {
    struct bytes rest = input;
    struct text token = {.arena = arena};
    add_part(&token, next_line(&rest));
    text_add(&token, ".");
    add_part(&token, next_line(&rest));
    text_add(&token, ".");
    add_part(&token, (struct bytes){input.data, MIN(input.size, input.size % 2 ? 64U : 256U)});
    cJSON *set = json_read(rest, &(struct error){0});
    struct jwt_keys keys;
    jwt_keys_init(&keys, set);
    check(arena, text_chars(&token), &keys);
    check(arena, arena_copy(arena, input.data, input.size), &keys);
    jwt_keys_deinit(&keys);
    cJSON_Delete(set);
}
