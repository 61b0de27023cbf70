#include "trace/core/regions.h"

#include "base/sort.h"

// Real code overlaps at a few starts at most. The bound keeps a file built to overlap everywhere from being quadratic.
enum { MOST_STARTS_TRIED = 512 };

static uint64_t list_of(const struct region *region) {
    return (uint64_t)region->process << 1 | (region->method != 0);
}

static int compare_regions(const void *a, const void *b, UNUSED const void *context) {
    const struct region *left = a;
    const struct region *right = b;
    if (list_of(left) != list_of(right)) {
        return COMPARE(list_of(left), list_of(right));
    }
    return left->start != right->start ? COMPARE(left->start, right->start) : COMPARE(left->from_ns, right->from_ns);
}

bool regions_prepare(struct arena *scratch, struct region *regions, size_t count) {
    if (!sort_stable(scratch, regions, count, sizeof *regions, compare_regions, NULL)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        bool continues = i && list_of(&regions[i - 1]) == list_of(&regions[i]);
        regions[i].reach = continues ? MAX(regions[i - 1].reach, regions[i].end) : regions[i].end;
    }
    return true;
}

static const struct region *list_start(const struct trace *trace, uint64_t list) {
    size_t low = 0;
    for (size_t high = trace->regions.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (list_of(&trace->regions.items[middle]) < list) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return trace->regions.count ? trace->regions.items + low : NULL;
}

struct address_space address_space_of(const struct trace *trace, uint32_t process) {
    uint64_t list = (uint64_t)process << 1;
    return (struct address_space){list_start(trace, list), list_start(trace, list + 1), list_start(trace, list + 2)};
}

// How many regions start at or below the address. Written without branches: they would be mispredicted half the time.
static size_t count_starting_by(const struct region *regions, size_t count, uint64_t address) {
    const struct region *low = regions;
    for (; count > 1; count -= count / 2) {
        low = low[count / 2].start <= address ? low + count / 2 : low;
    }
    return (size_t)(low - regions) + (count && low->start <= address);
}

// Regions with one start follow each other in time. Returns the first that begins after `ns`.
static size_t first_after(const struct region *regions, size_t first, size_t end, int64_t ns) {
    return first + search_first_at_least(regions + first, end - first, sizeof *regions,
                                         offsetof(struct region, from_ns), ns + 1);
}

// The answer may differ on the other side of `edge`.
static void narrow(struct located *limits, uint64_t address, uint64_t edge) {
    limits->start = edge <= address ? MAX(limits->start, edge) : limits->start;
    limits->end = edge > address ? MIN(limits->end, edge) : limits->end;
}

// Where two cover the address, an unload was lost or a rundown reaches too far back: the later load wins, and then the
// earlier unload.
static const struct region *find_owner(const struct region *regions, size_t count, uint64_t address, int64_t ns,
                                       struct located *limits) {
    const struct region *best = NULL;
    size_t end = count_starting_by(regions, count, address);
    narrow(limits, address, end ? regions[end - 1].start : 0);
    narrow(limits, address, end < count ? regions[end].start : 0);
    for (unsigned tried = 0; end && tried < MOST_STARTS_TRIED; tried++) {
        narrow(limits, address, regions[end - 1].reach);
        if (regions[end - 1].reach <= address) {
            break;
        }
        uint64_t start = regions[end - 1].start;
        size_t first = end - 1;
        size_t later = regions[first].from_ns > ns ? first : end;
        if (first && regions[first - 1].start == start) {
            first = start ? count_starting_by(regions, first, start - 1) : 0;
            later = first_after(regions, first, end, ns);
        }
        limits->until_ns = later < end ? MIN(limits->until_ns, regions[later].from_ns) : limits->until_ns;
        const struct region *region = later > first ? &regions[later - 1] : NULL;
        narrow(limits, address, region ? region->end : 0);
        if (region && address < region->end && ns <= region->until_ns &&
            (!best || region->from_ns > best->from_ns ||
             (region->from_ns == best->from_ns && region->until_ns < best->until_ns))) {
            best = region;
        }
        end = first;
    }
    limits->until_ns = best ? MIN(limits->until_ns, best->until_ns + 1) : limits->until_ns;
    return best;
}

struct located address_space_locate(const struct address_space *space, uint64_t address, int64_t ns) {
    struct located found = {.until_ns = TIME_LIMIT_NS, .end = UINT64_MAX};
    const struct region *owner = NULL;
    if (space->methods != space->end) { // precompiled methods lie inside an image, and name more
        owner = find_owner(space->methods, (size_t)(space->end - space->methods), address, ns, &found);
    }
    if (!owner && space->images != space->methods) {
        owner = find_owner(space->images, (size_t)(space->methods - space->images), address, ns, &found);
    }
    if (owner) {
        found.frame = (struct frame){owner->module, owner->method, (uint32_t)(address - owner->start)};
    }
    return found;
}

struct frame trace_code_at(const struct trace *trace, uint32_t process, uint64_t address, int64_t ns) {
    struct address_space space =
        address_space_of(trace, address >= kernel_floor_for(trace->facts.pointer_size) ? 0 : process);
    return address_space_locate(&space, address, ns).frame;
}
