// The stack sources in words. One that is not listed here is still offered, under its own name.
import { param } from "../lib/address.js";
import { words } from "../lib/format.js";

/** @typedef {{label: string, needs?: string, texts?: Record<string, string>, switches?: Record<string, string>}} Source */

const file = { fileContains: "File" };
const type = { typeContains: "Type" };

/** @type {Record<string, Source>} */
export const SOURCES = {
  cpu: { label: "CPU", needs: "hasCpuSamples", switches: { excludeKernelSamples: "No kernel" } },
  pmc: { label: "Processor counters", needs: "hasCounterSamples", texts: { counter: "Counter" } },
  wait: { label: "Waits", needs: "hasCSwitch", switches: { excludeIdle: "No waits for work" } },
  ready_thread: { label: "Wake-ups", needs: "hasReadyThread" },
  image_load: { label: "Image loads", needs: "hasImageLoad" },
  file_io: { label: "File I/O", needs: "hasFileIo", texts: file },
  disk_io: { label: "Disk I/O", needs: "hasDiskIo", texts: file },
  hard_fault: { label: "Hard faults", needs: "hasHardFaults", texts: file },
  virtual_alloc: { label: "Virtual memory", needs: "hasVirtualAlloc" },
  heap_alloc: { label: "Heap", needs: "hasNtHeap" },
  net: { label: "Network", needs: "hasNetIo" },
  registry: { label: "Registry", needs: "hasRegistry", texts: { keyContains: "Key" } },
  interrupt: { label: "DPCs and interrupts", needs: "hasInterrupt" },
  alpc: { label: "ALPC", needs: "hasAlpc" },
  clr_alloc: { label: ".NET allocations", needs: "hasClrAlloc", texts: type },
  clr_exception: { label: ".NET exceptions", needs: "hasClrException", texts: type },
  clr_contention: { label: ".NET locks", needs: "hasClrContention" },
  gc: { label: "GC pauses", needs: "hasClrGc" },
  generic_event: { label: "A provider's events", texts: { providerName: "Provider", eventNameSubstring: "Event" } },
};

/** @param {string} name */
export const sourceNamed = (name) => (Object.hasOwn(SOURCES, name) ? SOURCES[name] : { label: words(name) });

export const currentSource = () => param("source") ?? "cpu";

/** The parameters that the current source has controls for. */
export function sourceKeys() {
  const { texts, switches } = sourceNamed(currentSource());
  return Object.keys({ ...texts, ...switches });
}
