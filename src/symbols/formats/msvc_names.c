#include "symbols/formats/msvc_names.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

// Back references let a short name stand for a huge one, so the work is bounded as well as the depth.
enum { MAX_REFERENCES = 10, MAX_DEPTH = 64, MAX_WORK = 4 << 20 };

// A type is written around the place of a name: "void (*" and ")(int)".
struct type {
    const char *left, *right;
};

struct references {
    const char *names[MAX_REFERENCES];
    const char *types[MAX_REFERENCES];
    size_t name_count, type_count;
};

struct parser {
    struct arena *arena;
    const char *at;
    struct references seen;
    unsigned depth;
    bool failed;
};

#define JOIN(parser, ...) arena_format((parser)->arena, __VA_ARGS__)

// By the code after "?", "?_" and "?__": 0 to 9, then A to Z. A constructor and a destructor take their class's name.
static const char *const special_names[3][36] = {
    {"",           "~",           "operator new", "operator delete", "operator=",  "operator>>",
     "operator<<", "operator!",   "operator==",   "operator!=",      "operator[]", "operator ",
     "operator->", "operator*",   "operator++",   "operator--",      "operator-",  "operator+",
     "operator&",  "operator->*", "operator/",    "operator%",       "operator<",  "operator<=",
     "operator>",  "operator>=",  "operator,",    "operator()",      "operator~",  "operator^",
     "operator|",  "operator&&",  "operator||",   "operator*=",      "operator+=", "operator-="},
    {"operator/=",
     "operator%=",
     "operator>>=",
     "operator<<=",
     "operator&=",
     "operator|=",
     "operator^=",
     "`vftable'",
     "`vbtable'",
     "`vcall'",
     "`typeof'",
     "`local static guard'",
     NULL,
     "`vbase destructor'",
     "`vector deleting destructor'",
     "`default constructor closure'",
     "`scalar deleting destructor'",
     "`vector constructor iterator'",
     "`vector destructor iterator'",
     "`vector vbase constructor iterator'",
     "`virtual displacement map'",
     "`eh vector constructor iterator'",
     "`eh vector destructor iterator'",
     "`eh vector vbase constructor iterator'",
     "`copy constructor closure'",
     NULL,
     NULL,
     NULL,
     "`local vftable'",
     "`local vftable constructor closure'",
     "operator new[]",
     "operator delete[]",
     NULL,
     "`placement delete closure'",
     "`placement delete[] closure'"},
    {[10] = "`managed vector constructor iterator'",
     "`managed vector destructor iterator'",
     "`eh vector copy constructor iterator'",
     "`eh vector vbase copy constructor iterator'",
     NULL,
     NULL,
     "`vector copy constructor iterator'",
     "`vector vbase copy constructor iterator'",
     "`managed vector copy constructor iterator'",
     "`local static thread guard'",
     "operator \"\"",
     "operator co_await",
     "operator<=>"},
};

// By letter, and by the letter after "_".
static const char *const basic_types[2][26] = {
    {[2] = "signed char",
     "char",
     "unsigned char",
     "short",
     "unsigned short",
     "int",
     "unsigned int",
     "long",
     "unsigned long",
     NULL,
     "float",
     "double",
     "long double",
     [23] = "void"},
    {[3] = "__int8", "unsigned __int8",  "__int16",  "unsigned __int16",  "__int32",        "unsigned __int32",
     "__int64",      "unsigned __int64", "__int128", "unsigned __int128", "bool",           NULL,
     "auto",         "char8_t",          NULL,       "char16_t",          "decltype(auto)", "char32_t",
     NULL,           "wchar_t"},
};

static struct type read_type(struct parser *in);
static const char *read_symbol(struct parser *in);
static const char *read_name_part(struct parser *in);

static const char *give_up(struct parser *in) {
    in->failed = true;
    in->at = "";
    return "";
}

static bool enter(struct parser *in) {
    if (++in->depth > MAX_DEPTH || in->arena->size > MAX_WORK) {
        give_up(in);
    }
    return !in->failed;
}

static bool accept(struct parser *in, const char *prefix) {
    size_t size = strlen(prefix);
    bool is_there = strncmp(in->at, prefix, size) == 0;
    in->at += is_there ? size : 0;
    return is_there;
}

static char next(struct parser *in) {
    return *in->at ? *in->at++ : *give_up(in);
}

static bool is_between(char c, char first, char last) {
    return c >= first && c <= last;
}

static const char *read_number(struct parser *in) {
    const char *sign = accept(in, "?") ? "-" : "";
    if (is_between(*in->at, '0', '9')) {
        return JOIN(in, "%s%d", sign, next(in) - '0' + 1);
    }
    uint64_t value = 0;
    while (is_between(*in->at, 'A', 'P')) {
        value = value << 4 | (unsigned)(next(in) - 'A');
    }
    return accept(in, "@") ? JOIN(in, "%s%" PRIu64, sign, value) : give_up(in);
}

static const char *remember(struct parser *in, const char *name) {
    for (size_t i = 0; i < in->seen.name_count; i++) {
        if (strcmp(in->seen.names[i], name) == 0) {
            return name;
        }
    }
    if (in->seen.name_count < MAX_REFERENCES) {
        in->seen.names[in->seen.name_count++] = name;
    }
    return name;
}

static const char *read_identifier(struct parser *in) {
    const char *start = in->at, *end = strchr(start, '@');
    if (!end || end == start) {
        return give_up(in);
    }
    in->at = end + 1;
    return remember(in, JOIN(in, "%.*s", (int)(end - start), start));
}

static const char *read_special_name(struct parser *in) {
    size_t page = accept(in, "__") ? 2 : accept(in, "_");
    char code = next(in);
    int index = is_between(code, '0', '9') ? code - '0' : is_between(code, 'A', 'Z') ? code - 'A' + 10 : -1;
    const char *name = index < 0 ? NULL : special_names[page][index];
    if (page == 2 && code == 'K') {
        return JOIN(in, "%s%s", name, read_identifier(in));
    }
    return name ? name : give_up(in);
}

static const char *whole(struct parser *in, struct type type) {
    return *type.right ? JOIN(in, "%s%s", type.left, type.right) : type.left;
}

static const char *read_template_argument(struct parser *in) {
    if (accept(in, "$$V") || accept(in, "$$$V") || accept(in, "$$Z") || accept(in, "$S")) {
        return ""; // an empty pack
    }
    if (accept(in, "$M")) { // a value of type auto, after its type
        read_type(in);
    } else if (in->at[0] != '$' || in->at[1] == '$') {
        return whole(in, read_type(in));
    } else {
        next(in);
    }
    char kind = next(in);
    if (kind == '0') {
        return read_number(in);
    }
    if (kind != '1' && !is_between(kind, 'E', 'J')) {
        return give_up(in);
    }
    const char *value = *in->at == '?' && kind != 'F' && kind != 'G' ? JOIN(in, "&%s", read_symbol(in)) : "0";
    for (int offsets = kind == 'H'                  ? 1
                       : kind == 'F' || kind == 'I' ? 2
                       : kind == 'G' || kind == 'J' ? 3
                                                    : 0;
         offsets; offsets--) {
        read_number(in);
    }
    return value;
}

// After "?$". A template has back references of its own. Returns its arguments, with their brackets.
static const char *read_template(struct parser *in, const char **name) {
    struct references outer = in->seen;
    in->seen = (struct references){0};
    *name = accept(in, "?") ? read_special_name(in) : read_identifier(in);
    struct text arguments = {.arena = in->arena};
    for (; enter(in) && !accept(in, "@"); in->depth--) {
        const char *argument = read_template_argument(in);
        text_format(&arguments, "%s%s", arguments.size && *argument ? "," : "", argument);
    }
    in->depth--;
    in->seen = outer;
    return JOIN(in, "<%s%s>", text_chars(&arguments),
                arguments.size && arguments.chars[arguments.size - 1] == '>' ? " " : "");
}

static const char *read_name_part(struct parser *in) {
    if (is_between(*in->at, '0', '9')) {
        size_t index = next(in) - '0';
        const char *name = index < in->seen.name_count ? in->seen.names[index] : give_up(in);
        return strncmp(name, "0x", 2) == 0 ? "`anonymous namespace'" : name;
    }
    if (accept(in, "?$")) {
        const char *name, *arguments = read_template(in, &name);
        return remember(in, JOIN(in, "%s%s", name, arguments));
    }
    if (accept(in, "?A")) {
        if (!accept(in, "@")) {
            read_identifier(in);
        }
        return "`anonymous namespace'";
    }
    if (accept(in, "?")) { // a block of a function
        const char *block = read_number(in);
        return accept(in, "?") ? JOIN(in, "`%s'::`%s'", read_symbol(in), block) : give_up(in);
    }
    return read_identifier(in);
}

// The scopes around a name, each followed by "::". They are stored innermost first.
static const char *read_scopes(struct parser *in, const char **innermost) {
    const char *scopes = "";
    *innermost = "";
    for (; enter(in) && !accept(in, "@"); in->depth--) {
        const char *part = read_name_part(in);
        *innermost = *scopes ? *innermost : part;
        scopes = JOIN(in, "%s::%s", part, scopes);
    }
    in->depth--;
    return scopes;
}

static const char *read_type_name(struct parser *in) {
    const char *innermost, *name = read_name_part(in);
    return JOIN(in, "%s%s", read_scopes(in, &innermost), name);
}

// `member_of` becomes "Class::" for a pointer to a member.
static const char *read_qualifiers(struct parser *in, const char **member_of) {
    static const char *const qualifiers[] = {"", " const", " volatile", " const volatile"};
    in->at += strspn(in->at, "EFGHI"); // pointer size, alignment, restriction and reference kind
    char code = next(in);
    *member_of = is_between(code, 'Q', 'T') ? JOIN(in, "%s::", read_type_name(in)) : "";
    return is_between(code, 'A', 'D') || is_between(code, 'Q', 'T') ? qualifiers[(code - 'A') % 4] : give_up(in);
}

static const char *read_parameters(struct parser *in) {
    if (accept(in, "X")) {
        return "void";
    }
    struct text list = {.arena = in->arena};
    while (!in->failed && !accept(in, "@")) {
        text_add(&list, list.size ? "," : "");
        if (accept(in, "Z")) {
            text_add(&list, "...");
            break;
        }
        if (is_between(*in->at, '0', '9')) {
            size_t index = next(in) - '0';
            text_add(&list,
                     index < in->seen.type_count && in->arena->size < MAX_WORK ? in->seen.types[index] : give_up(in));
            continue;
        }
        const char *start = in->at, *type = whole(in, read_type(in));
        if (!in->failed && in->at - start > 1 && in->seen.type_count < MAX_REFERENCES) {
            in->seen.types[in->seen.type_count++] = type;
        }
        text_add(&list, type);
    }
    return text_chars(&list);
}

struct signature {
    const char *convention, *parameters, *qualifiers;
    struct type result;
};

static struct signature read_signature(struct parser *in, bool has_this) {
    static const char *const conventions[] = {"__cdecl", "__pascal",  "__thiscall", "__stdcall",   "__fastcall",
                                              "",        "__clrcall", "__eabi",     "__vectorcall"};
    const char *member_of;
    struct signature signature = {.qualifiers = has_this ? read_qualifiers(in, &member_of) : "", .result = {"", ""}};
    size_t convention = (size_t)(next(in) - 'A') / 2;
    signature.convention = convention < COUNT_OF(conventions) ? conventions[convention] : "";
    if (!accept(in, "@")) {
        signature.result = read_type(in);
    }
    signature.parameters = read_parameters(in);
    if (!accept(in, "Z") && !accept(in, "_E")) {
        give_up(in);
    }
    return signature;
}

static struct type read_pointer(struct parser *in, const char *mark) {
    const char *member_of = "";
    bool is_method = accept(in, "8");
    if (is_method || accept(in, "6")) {
        member_of = is_method ? JOIN(in, " %s::", read_type_name(in)) : "";
        struct signature function = read_signature(in, is_method);
        return (struct type){JOIN(in, "%s (%s%s%s", function.result.left, function.convention, member_of, mark),
                             JOIN(in, ")(%s)%s%s", function.parameters, function.qualifiers, function.result.right)};
    }
    const char *qualifiers = read_qualifiers(in, &member_of);
    struct type target = read_type(in);
    bool is_array = *target.right == '[';
    return (struct type){JOIN(in, "%s%s %s%s%s", target.left, qualifiers, is_array ? "(" : "", member_of, mark),
                         is_array ? JOIN(in, ")%s", target.right) : target.right};
}

static struct type read_array(struct parser *in) {
    char rank = next(in);
    const char *bounds = is_between(rank, '0', '9') ? "" : give_up(in);
    for (; rank >= '0' && !in->failed; rank--) {
        bounds = JOIN(in, "%s[%s]", bounds, read_number(in));
    }
    struct type item = read_type(in);
    return (struct type){item.left, JOIN(in, "%s%s", bounds, item.right)};
}

static struct type read_compound_type(struct parser *in) {
    static const char *const pointers[] = {"*", "* const", "* volatile", "* const volatile"};
    const char *member_of;
    if (accept(in, "$$Q") || accept(in, "$$R")) {
        return read_pointer(in, "&&");
    }
    if (accept(in, "A") || accept(in, "B")) {
        return read_pointer(in, "&");
    }
    if (is_between(*in->at, 'P', 'S')) {
        return read_pointer(in, pointers[next(in) - 'P']);
    }
    bool is_method = accept(in, "$$A8@@");
    if (is_method || accept(in, "$$A6")) {
        struct signature function = read_signature(in, is_method);
        return (struct type){JOIN(in, "%s %s", function.result.left, function.convention),
                             JOIN(in, "(%s)%s%s", function.parameters, function.qualifiers, function.result.right)};
    }
    if (accept(in, "?<")) { // a deduced result, "<auto>"
        in->at--;
        return (struct type){read_type_name(in), ""};
    }
    if (accept(in, "$$C") || accept(in, "?")) {
        const char *qualifiers = read_qualifiers(in, &member_of);
        struct type type = read_type(in);
        return (struct type){JOIN(in, "%s%s", type.left, qualifiers), type.right};
    }
    if (accept(in, "Y") || accept(in, "$$BY")) {
        return read_array(in);
    }
    if (accept(in, "W4")) {
        return (struct type){JOIN(in, "enum %s", read_type_name(in)), ""};
    }
    if (accept(in, "T") || accept(in, "U") || accept(in, "V") || accept(in, "$$Y")) {
        return (struct type){read_type_name(in), ""};
    }
    return (struct type){accept(in, "$$T") ? "std::nullptr_t" : give_up(in), ""};
}

static struct type read_type(struct parser *in) {
    bool is_extended = *in->at == '_';
    char code = in->at[is_extended];
    struct type type = {is_between(code, 'A', 'Z') ? basic_types[is_extended][code - 'A'] : NULL, ""};
    if (type.left) {
        in->at += 1 + is_extended;
        return type;
    }
    type = enter(in) ? read_compound_type(in) : (struct type){"", ""};
    in->depth--;
    return type;
}

// What follows a symbol's name: a variable's type, or a function's. Returns a function's result.
static const char *read_encoding(struct parser *in) {
    const char *member_of;
    accept(in, "$$J0");
    char kind = next(in);
    if (is_between(kind, '0', '4')) {
        read_type(in);
        read_qualifiers(in, &member_of);
        return "";
    }
    if (kind == '9') { // a function with C linkage
        return "";
    }
    if (kind == '$' && accept(in, "B")) { // a call through a virtual table
        read_number(in);
        next(in);
        next(in);
        return "";
    }
    if (!is_between(kind, 'A', 'Z')) {
        return give_up(in);
    }
    // Each level of access has eight codes: two each for plain, static, virtual and adjusting methods.
    int sort = (kind - 'A') % 8 / 2;
    if (sort == 3) {
        read_number(in);
    }
    return whole(in, read_signature(in, kind < 'Y' && sort != 1).result);
}

// After the first "?". The encoding is left unread unless the name needs it, which `has_read_encoding` tells.
static const char *read_qualified_name(struct parser *in, bool *has_read_encoding) {
    const char *name, *arguments = "", *class_name;
    *has_read_encoding = false;
    if (accept(in, "?__E") || accept(in, "?__F")) {
        const char *what = in->at[-1] == 'E' ? "initializer" : "atexit destructor";
        bool is_symbol = *in->at == '?';
        name = is_symbol ? read_symbol(in) : read_name_part(in);
        accept(in, is_symbol ? "@" : "");
        return JOIN(in, "%s`dynamic %s for '%s''", read_scopes(in, &class_name), what, name);
    }
    if (accept(in, "?$")) {
        arguments = read_template(in, &name);
    } else {
        name = accept(in, "?") ? read_special_name(in) : read_name_part(in);
    }
    const char *scopes = read_scopes(in, &class_name), *rest = "";
    if (name == special_names[0][0] || name == special_names[0][1]) {
        rest = class_name;
    } else if (strcmp(name, "operator ") == 0) {
        rest = read_encoding(in);
        *has_read_encoding = true;
    }
    return JOIN(in, "%s%s%s%s", scopes, name, rest, arguments);
}

static const char *read_symbol(struct parser *in) {
    bool has_read_encoding = true;
    const char *name = enter(in) && accept(in, "?") ? read_qualified_name(in, &has_read_encoding) : give_up(in);
    if (!has_read_encoding) {
        read_encoding(in);
    }
    in->depth--;
    return name;
}

const char *msvc_qualified_name(struct arena *arena, const char *decorated) {
    struct parser in = {.arena = arena, .at = decorated};
    if (accept(&in, "??_C@")) {
        return "`string'";
    }
    bool has_read_encoding;
    const char *name = accept(&in, "?") ? read_qualified_name(&in, &has_read_encoding) : give_up(&in);
    return in.failed || arena->failed || !*name ? NULL : name;
}
