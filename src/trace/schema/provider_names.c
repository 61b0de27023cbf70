#include "trace/schema/provider_names.h"

#include <openssl/evp.h>

#include "base/utf8.h"
#include "trace/schema/schema.h"

static const struct {
    struct guid guid;
    const char *name;
} providers[] = {
    {GUID_OF(0xb3e675d7, 0x2554, 0x4f18, 0x830b, 0x2762732560de), "KernelTraceControl"},
    {GUID_OF(0xbbccf6c1, 0x6cd1, 0x48c4, 0x80ff, 0x839482e37671), "KernelTraceControl"},
    {GUID_OF(0xed54dff8, 0xc409, 0x4cf6, 0xbf83, 0x05e1e61a09c4), "KernelTraceControl"},
    {GUID_OF(0x6a4dfe53, 0xeb50, 0x5332, 0x8473, 0x7b7e10a94fd1), "Microsoft-AdoNet-SystemData"},
    {GUID_OF(0x0a002690, 0x3839, 0x4e3a, 0xb3b6, 0x96d8df868d99), "Microsoft-Antimalware-Engine"},
    {GUID_OF(0xe4b70372, 0x261f, 0x4c54, 0x8fa6, 0xa5a7914d73da), "Microsoft-Antimalware-Protection"},
    {GUID_OF(0x8e92deef, 0x5e17, 0x413b, 0xb927, 0x59b2f06a3cfc), "Microsoft-Antimalware-RTP"},
    {GUID_OF(0x2a576b87, 0x09a7, 0x520e, 0xc21a, 0x4942f0271d67), "Microsoft-Antimalware-Scan-Interface"},
    {GUID_OF(0x751ef305, 0x6c6e, 0x4fed, 0xb847, 0x02ef79d26aef), "Microsoft-Antimalware-Service"},
    {GUID_OF(0xbdeb4676, 0xa36e, 0x5442, 0xdb99, 0x4764e2326c7d), "Microsoft-AspNetCore-Server-Kestrel"},
    {GUID_OF(0xadb401e1, 0x5296, 0x51f8, 0xc125, 0x5fda75826144), "Microsoft-Diagnostics-DiagnosticSource"},
    {GUID_OF(0x3ac73b97, 0xaf73, 0x50e9, 0x0822, 0x5da4367920d0), "Microsoft-Extensions-Logging"},
    {GUID_OF(0x57277741, 0x3638, 0x4a4b, 0xbdba, 0x0ac6e45da56c), "Microsoft-JScript"},
    {GUID_OF(0xee799f41, 0xcfa5, 0x550b, 0xbf2c, 0x344747c1c668), "Microsoft-Windows-ASPNET"},
    {GUID_OF(0xf1ef270a, 0x0d32, 0x4352, 0xba52, 0xdbab41e1d859), "Microsoft-Windows-AppModel-Runtime"},
    {GUID_OF(0xbff15e13, 0x81bf, 0x45ee, 0x8b16, 0x7cfead00da86), "Microsoft-Windows-AppModel-State"},
    {GUID_OF(0x8127f6d4, 0x59f9, 0x4abf, 0x8952, 0x3e3a02073d5f), "Microsoft-Windows-AppXDeployment"},
    {GUID_OF(0x3f471139, 0xacb7, 0x4a01, 0xb7a7, 0xff5da4ba2d43), "Microsoft-Windows-AppXDeployment-Server"},
    {GUID_OF(0xeef54e71, 0x0661, 0x422d, 0x9a98, 0x82fd4940b820), "Microsoft-Windows-Application-Experience"},
    {GUID_OF(0x19a4c69a, 0x28eb, 0x4d4b, 0x8d94, 0x5f19055a1b5c), "Microsoft-Windows-AsynchronousCausality"},
    {GUID_OF(0xae4bd3be, 0xf36f, 0x45b6, 0x8d21, 0xbdd6fb832853), "Microsoft-Windows-Audio"},
    {GUID_OF(0xef1cc15b, 0x46c1, 0x414e, 0xbb95, 0xe76b077bd51e), "Microsoft-Windows-Bits-Client"},
    {GUID_OF(0x5bbca4a8, 0xb209, 0x48dc, 0xa8c7, 0xb23d3e5216fb), "Microsoft-Windows-CAPI2"},
    {GUID_OF(0xd4263c98, 0x310c, 0x4d97, 0xba39, 0xb55354f08584), "Microsoft-Windows-COM"},
    {GUID_OF(0xb8d6861b, 0xd20f, 0x4eec, 0xbbae, 0x87e0dd80602b), "Microsoft-Windows-COM-Perf"},
    {GUID_OF(0xbf406804, 0x6afa, 0x46e7, 0x8a48, 0x6c357e1d6d61), "Microsoft-Windows-COMRuntime"},
    {GUID_OF(0x4ee76bd8, 0x3cf4, 0x44a0, 0xa0ac, 0x3937643e37a3), "Microsoft-Windows-CodeIntegrity"},
    {GUID_OF(0xc7e089ac, 0xba2a, 0x11e0, 0x9af7, 0x68384824019b), "Microsoft-Windows-Crypto-BCrypt"},
    {GUID_OF(0x89fe8f40, 0xcdce, 0x464e, 0x8217, 0x15ef97d4c7c3), "Microsoft-Windows-Crypto-DPAPI"},
    {GUID_OF(0xe8ed09dc, 0x100c, 0x45e2, 0x9fc8, 0xb53399ec1f70), "Microsoft-Windows-Crypto-NCrypt"},
    {GUID_OF(0x1c95126e, 0x7eea, 0x49a9, 0xa3fe, 0xa378b03ddb4d), "Microsoft-Windows-DNS-Client"},
    {GUID_OF(0xca11c036, 0x0102, 0x4a2d, 0xa6ad, 0xf03cfed5d3c9), "Microsoft-Windows-DXGI"},
    {GUID_OF(0x15a7a4f8, 0x0072, 0x4eab, 0xabad, 0xf98a4d666aed), "Microsoft-Windows-Dhcp-Client"},
    {GUID_OF(0xcfc18ec0, 0x96b1, 0x4eba, 0x961b, 0x622caee05b0a), "Microsoft-Windows-Diagnostics-Performance"},
    {GUID_OF(0xdb6f6ddb, 0xac77, 0x4e88, 0x8253, 0x819df9bbf140), "Microsoft-Windows-Direct3D11"},
    {GUID_OF(0xc44219d0, 0xf344, 0x11df, 0xa5e2, 0xb307dfd72085), "Microsoft-Windows-DirectComposition"},
    {GUID_OF(0x6b4db0bc, 0x9a3d, 0x467d, 0x81b9, 0xa84c6f2f3d40), "Microsoft-Windows-Disk"},
    {GUID_OF(0x1b562e86, 0xb7aa, 0x4131, 0xbadc, 0xb6f3a001407e), "Microsoft-Windows-DistributedCOM"},
    {GUID_OF(0xe13c0d23, 0xccbc, 0x4e12, 0x931b, 0xd9cc2eee27e4), "Microsoft-Windows-DotNETRuntime"},
    {GUID_OF(0x763fd754, 0x7086, 0x4dfe, 0x95eb, 0xc01a46faf4ca), "Microsoft-Windows-DotNETRuntimePrivate"},
    {GUID_OF(0xa669021c, 0xc450, 0x4609, 0xa035, 0x5af59af4df18), "Microsoft-Windows-DotNETRuntimeRundown"},
    {GUID_OF(0x292a52c4, 0xfa27, 0x4461, 0xb526, 0x54a46430bd54), "Microsoft-Windows-Dwm-Api"},
    {GUID_OF(0x9e9bba3c, 0x2e38, 0x40cb, 0x99f4, 0x9e8281425164), "Microsoft-Windows-Dwm-Core"},
    {GUID_OF(0xd29d56ea, 0x4867, 0x4221, 0xb02e, 0xcfd998834075), "Microsoft-Windows-Dwm-Dwm"},
    {GUID_OF(0x802ec45a, 0x1e99, 0x4b83, 0x9920, 0x87c98277ba9d), "Microsoft-Windows-DxgKrnl"},
    {GUID_OF(0x478ea8a8, 0x00be, 0x4ba6, 0x8e75, 0x8b9dc7db9f78), "Microsoft-Windows-ESE"},
    {GUID_OF(0xfc65ddd8, 0xd6ef, 0x4962, 0x83d5, 0x6e5cfe9ce148), "Microsoft-Windows-Eventlog"},
    {GUID_OF(0xf3c5e28e, 0x63f6, 0x49c7, 0xa204, 0xe48a1bc4b09d), "Microsoft-Windows-FilterManager"},
    {GUID_OF(0xaea1b4fa, 0x97d1, 0x45f2, 0xa64c, 0x4d69fffd92c9), "Microsoft-Windows-GroupPolicy"},
    {GUID_OF(0x901d2afa, 0x4ff6, 0x46d7, 0x8d0e, 0x53645e1a47f5), "Microsoft-Windows-Heap-Snapshot"},
    {GUID_OF(0x7b6bc78c, 0x898b, 0x4170, 0xbbf8, 0x1a469ea43fc5), "Microsoft-Windows-HttpEvent"},
    {GUID_OF(0xc42a2738, 0x2333, 0x40a5, 0xa32f, 0x6acc36449dcc), "Microsoft-Windows-HttpLog"},
    {GUID_OF(0xdd5ef90a, 0x6398, 0x47a4, 0xad34, 0x4dcecdef795f), "Microsoft-Windows-HttpService"},
    {GUID_OF(0x52fc89f8, 0x995e, 0x434c, 0xa91e, 0x199986449890), "Microsoft-Windows-Hyper-V-Hypervisor"},
    {GUID_OF(0xde4649c9, 0x15e8, 0x4fea, 0x9d85, 0x1cdda520c334), "Microsoft-Windows-IIS"},
    {GUID_OF(0x315a8872, 0x923e, 0x4ea2, 0x9889, 0x33cd4754bf64), "Microsoft-Windows-Immersive-Shell"},
    {GUID_OF(0x6465da78, 0xe7a0, 0x4f39, 0xb084, 0x8f53c7c30dc6), "Microsoft-Windows-Input-HIDCLASS"},
    {GUID_OF(0xc514638f, 0x7723, 0x485b, 0xbcfc, 0x96565d735d4a), "Microsoft-Windows-Kernel-Acpi"},
    {GUID_OF(0x16a1adc1, 0x9b7f, 0x4cd9, 0x94b3, 0xd8296ab1b130), "Microsoft-Windows-Kernel-AppCompat"},
    {GUID_OF(0xe02a841c, 0x75a3, 0x4fa7, 0xafc8, 0xae09cf9b7f23), "Microsoft-Windows-Kernel-Audit-API-Calls"},
    {GUID_OF(0x15ca44ff, 0x4d7a, 0x4baa, 0xbba5, 0x0998955e531e), "Microsoft-Windows-Kernel-Boot"},
    {GUID_OF(0xc7bde69a, 0xe1e0, 0x4177, 0xb6ef, 0x283ad1525271), "Microsoft-Windows-Kernel-Disk"},
    {GUID_OF(0xb675ec37, 0xbdb6, 0x4648, 0xbc92, 0xf3fdc74d3ca2), "Microsoft-Windows-Kernel-EventTracing"},
    {GUID_OF(0xedd08927, 0x9cc4, 0x4e65, 0xb970, 0xc2560fb5c289), "Microsoft-Windows-Kernel-File"},
    {GUID_OF(0xa68ca8b7, 0x004f, 0xd7b6, 0xa698, 0x07e2de0f1f5d), "Microsoft-Windows-Kernel-General"},
    {GUID_OF(0xabf1f586, 0x2e50, 0x4ba8, 0x928d, 0x49044e6f0db7), "Microsoft-Windows-Kernel-IO"},
    {GUID_OF(0xa103cabd, 0x8242, 0x4a93, 0x8df5, 0x1cdf3b3f26a6), "Microsoft-Windows-Kernel-IoTrace"},
    {GUID_OF(0xd1d93ef7, 0xe1f2, 0x4f45, 0x9943, 0x03d245fe6c00), "Microsoft-Windows-Kernel-Memory"},
    {GUID_OF(0x7dd42a49, 0x5329, 0x4832, 0x8dfd, 0x43d979153a88), "Microsoft-Windows-Kernel-Network"},
    {GUID_OF(0x9c205a39, 0x1250, 0x487d, 0xabd7, 0xe831c6290539), "Microsoft-Windows-Kernel-PnP"},
    {GUID_OF(0x331c3b3a, 0x2005, 0x44c2, 0xac5e, 0x77220c37d6b4), "Microsoft-Windows-Kernel-Power"},
    {GUID_OF(0x5322d61a, 0x9efa, 0x4bc3, 0xa3f9, 0x14be95c144f8), "Microsoft-Windows-Kernel-Prefetch"},
    {GUID_OF(0x22fb2cd6, 0x0e7b, 0x422b, 0xa0c7, 0x2fad1fd0e716), "Microsoft-Windows-Kernel-Process"},
    {GUID_OF(0x0f67e49f, 0xfe51, 0x4e9f, 0xb490, 0x6f2948cc6027), "Microsoft-Windows-Kernel-Processor-Power"},
    {GUID_OF(0x70eb4f03, 0xc1de, 0x4f73, 0xa051, 0x33d13d5413bd), "Microsoft-Windows-Kernel-Registry"},
    {GUID_OF(0x0bf2fb94, 0x7b60, 0x4b4d, 0x9766, 0xe82f658df540), "Microsoft-Windows-Kernel-ShimEngine"},
    {GUID_OF(0xa6ad76e3, 0x867a, 0x4635, 0x91b3, 0x4904ba6374d7), "Microsoft-Windows-Kernel-StoreMgr"},
    {GUID_OF(0x7b563579, 0x53c8, 0x44e7, 0x8236, 0x0f87b9fe6594), "Microsoft-Windows-Kernel-WHEA"},
    {GUID_OF(0x099614a5, 0x5dd7, 0x4788, 0x8bc9, 0xe29f43db28fc), "Microsoft-Windows-LDAP-Client"},
    {GUID_OF(0x36008301, 0xe154, 0x466c, 0xacec, 0x5f4cbd6b4694), "Microsoft-Windows-MMCSS"},
    {GUID_OF(0xf404b94e, 0x27e0, 0x4384, 0xbfe8, 0x1d8d390b0aa3), "Microsoft-Windows-MediaFoundation-Performance"},
    {GUID_OF(0x314de49f, 0xce63, 0x4779, 0xba2b, 0xd616f6963a88), "Microsoft-Windows-NCSI"},
    {GUID_OF(0xcdead503, 0x17f5, 0x4a3e, 0xb7ae, 0xdf8cc2902eb9), "Microsoft-Windows-NDIS"},
    {GUID_OF(0x2ed6006e, 0x4729, 0x4609, 0xb423, 0x3ee7bcd678ef), "Microsoft-Windows-NDIS-PacketCapture"},
    {GUID_OF(0xac43300d, 0x5fcc, 0x4800, 0x8e99, 0x1bd3f85f0320), "Microsoft-Windows-NTLM"},
    {GUID_OF(0x83ed54f0, 0x4d48, 0x4e45, 0xb16e, 0x726ffd1fa4af), "Microsoft-Windows-Networking-Correlation"},
    {GUID_OF(0x3ff37a1c, 0xa68d, 0x4d6e, 0x8c9b, 0xf79e8b16c482), "Microsoft-Windows-Ntfs"},
    {GUID_OF(0x412bdff2, 0xa8c4, 0x470d, 0x8f33, 0x63fe0d8c20e2), "Microsoft-Windows-Partition"},
    {GUID_OF(0x36b6f488, 0xaad7, 0x48c2, 0xafe3, 0xd4ec2c8b46fa), "Microsoft-Windows-Performance-Recorder-Control"},
    {GUID_OF(0xa0c1853b, 0x5c40, 0x4b15, 0x8766, 0x3cf1c58f985a), "Microsoft-Windows-PowerShell"},
    {GUID_OF(0x747ef6fd, 0xe535, 0x4d16, 0xb510, 0x42c90f6873a1), "Microsoft-Windows-PrintService"},
    {GUID_OF(0xd49918cf, 0x9489, 0x4bf1, 0x9d7b, 0x014d864cf71f), "Microsoft-Windows-ProcessStateManager"},
    {GUID_OF(0x6ad52b32, 0xd609, 0x4be9, 0xae07, 0xce8dae937e39), "Microsoft-Windows-RPC"},
    {GUID_OF(0xd8975f88, 0x7ddb, 0x4ed0, 0x91bf, 0x3adf48c48e0c), "Microsoft-Windows-RPCSS"},
    {GUID_OF(0xcd9c6198, 0xbf73, 0x4106, 0x803b, 0xc17d26559018), "Microsoft-Windows-ReFS"},
    {GUID_OF(0x9988748e, 0xc2e8, 0x4054, 0x85f6, 0x0c3e1cad2470), "Microsoft-Windows-Resource-Exhaustion-Detector"},
    {GUID_OF(0x988c59c5, 0x0a1c, 0x45b6, 0xa555, 0x0c62276e327d), "Microsoft-Windows-SMBClient"},
    {GUID_OF(0xd48ce617, 0x33a2, 0x4bc3, 0xa5c7, 0x11aa4f29619e), "Microsoft-Windows-SMBServer"},
    {GUID_OF(0x91cc1150, 0x71aa, 0x47e2, 0xae18, 0xc96e61736b6f), "Microsoft-Windows-Schannel-Events"},
    {GUID_OF(0x49c2c27c, 0xfe2d, 0x40bf, 0x8c4e, 0xc3fb518037e7), "Microsoft-Windows-Search-Core"},
    {GUID_OF(0x54849625, 0x5478, 0x4994, 0xa5ba, 0x3e3b0328c30d), "Microsoft-Windows-Security-Auditing"},
    {GUID_OF(0x98e6cfcb, 0xee0a, 0x41e0, 0xa57b, 0x622d4e1b30b1), "Microsoft-Windows-Security-Kerberos"},
    {GUID_OF(0xfae10392, 0xf0af, 0x4ac0, 0xb8ff, 0x9f4d920c3cdf), "Microsoft-Windows-Security-Mitigations"},
    {GUID_OF(0x0063715b, 0xeeda, 0x4007, 0x9429, 0xad526f62696e), "Microsoft-Windows-Services"},
    {GUID_OF(0x06184c97, 0x5201, 0x480e, 0x92af, 0x3a3626c5b140), "Microsoft-Windows-Services-Svchost"},
    {GUID_OF(0x30336ed4, 0xe327, 0x447c, 0x9de0, 0x51b652c86108), "Microsoft-Windows-Shell-Core"},
    {GUID_OF(0xc4636a1e, 0x7986, 0x4646, 0xbf10, 0x7bc3b4a76e8e), "Microsoft-Windows-StorPort"},
    {GUID_OF(0x43e63da5, 0x41d1, 0x4fbf, 0xaded, 0x1bbed98fdd1d), "Microsoft-Windows-Subsys-SMSS"},
    {GUID_OF(0x99806515, 0x9f51, 0x4c2f, 0xb918, 0x1eae407aa8cb), "Microsoft-Windows-Superfetch"},
    {GUID_OF(0x2f07e2ee, 0x15db, 0x40f1, 0x90ef, 0x9d7ba282188a), "Microsoft-Windows-TCPIP"},
    {GUID_OF(0xde7b24ea, 0x73c8, 0x4a09, 0x985d, 0x5bdadcfa9017), "Microsoft-Windows-TaskScheduler"},
    {GUID_OF(0x5d896912, 0x022d, 0x40aa, 0xa3a8, 0x4fa5515c76d7),
     "Microsoft-Windows-TerminalServices-LocalSessionManager"},
    {GUID_OF(0xf4e1897c, 0xbb5d, 0x5668, 0xf1d8, 0x040f4d8dd344), "Microsoft-Windows-Threat-Intelligence"},
    {GUID_OF(0xe7558269, 0x3fa5, 0x46ed, 0x9f4d, 0x3c6e282dde55), "Microsoft-Windows-UAC"},
    {GUID_OF(0x820a42d8, 0x38c4, 0x465d, 0xb64e, 0xd7d56ea1d612), "Microsoft-Windows-UIAutomationCore"},
    {GUID_OF(0x245f975d, 0x909d, 0x49ed, 0xb8f9, 0x9a75691d6b6b), "Microsoft-Windows-URLMon"},
    {GUID_OF(0x30e1d284, 0x5d88, 0x459c, 0x83fd, 0x6345b39b19ec), "Microsoft-Windows-USB-USBXHCI"},
    {GUID_OF(0xb059b83f, 0xd946, 0x4b13, 0x87ca, 0x4292839dc2f2), "Microsoft-Windows-User-Loader"},
    {GUID_OF(0xe2816346, 0x87f4, 0x4f85, 0x95c3, 0x0c79409aa89d), "Microsoft-Windows-VHDMP"},
    {GUID_OF(0x0c478c5b, 0x0351, 0x41b1, 0x8c58, 0x4a6737da32e3), "Microsoft-Windows-WFP"},
    {GUID_OF(0x9580d7dd, 0x0379, 0x4658, 0x9870, 0xd5be7d52d6de), "Microsoft-Windows-WLAN-AutoConfig"},
    {GUID_OF(0x1418ef04, 0xb0b4, 0x4623, 0xbf7e, 0xd74ab47bbdaa), "Microsoft-Windows-WMI-Activity"},
    {GUID_OF(0x50b3e73c, 0x9370, 0x461d, 0xbb9f, 0x26f32d68887d), "Microsoft-Windows-WebIO"},
    {GUID_OF(0x8c416c79, 0xd49b, 0x4f01, 0xa467, 0xe56d3aa8234c), "Microsoft-Windows-Win32k"},
    {GUID_OF(0xe7ef96be, 0x969f, 0x414f, 0x97d7, 0x3ddb7b558ccc), "Microsoft-Windows-Win32k"},
    {GUID_OF(0x7d44233d, 0x3055, 0x4b9c, 0xba64, 0x0d47ca40a232), "Microsoft-Windows-WinHttp"},
    {GUID_OF(0x43d1a55c, 0x76d6, 0x4f7e, 0x995c, 0x64c711e5cafe), "Microsoft-Windows-WinINet"},
    {GUID_OF(0xa7975c8f, 0xac13, 0x49f1, 0x87da, 0x5a984a4ab417), "Microsoft-Windows-WinRM"},
    {GUID_OF(0x945a8954, 0xc147, 0x4acd, 0x923f, 0x40c45405a658), "Microsoft-Windows-WindowsUpdateClient"},
    {GUID_OF(0x206f6dea, 0xd3c5, 0x4d10, 0xbc72, 0x989f03c8b84b), "Microsoft-Windows-Wininit"},
    {GUID_OF(0xdbe9b383, 0x7cf3, 0x4331, 0x91cc, 0xa3cb16a3b538), "Microsoft-Windows-Winlogon"},
    {GUID_OF(0xe53c6823, 0x7bb8, 0x44bb, 0x90dc, 0x3f86090d48a6), "Microsoft-Windows-Winsock-AFD"},
    {GUID_OF(0x55404e71, 0x4db9, 0x4deb, 0xa5f5, 0x8f86e46dde56), "Microsoft-Windows-Winsock-NameResolution"},
    {GUID_OF(0x531a35ab, 0x63ce, 0x4bcf, 0xaa98, 0xf88c7a89e455), "Microsoft-Windows-XAML"},
    {GUID_OF(0x9ded64a4, 0x414c, 0x5251, 0xdcf7, 0x1e4e20c15e70), "Microsoft.AspNetCore.Hosting"},
    {GUID_OF(0xa8a71ac1, 0x040f, 0x54a2, 0x07ca, 0x00a89b5ab761), "PerfView"},
    {GUID_OF(0x0866b2b8, 0x5cef, 0x5db9, 0x2612, 0x0c0ffd814a44), "System.Buffers.ArrayPoolEventSource"},
    {GUID_OF(0x8e9f5090, 0x2d75, 0x4d03, 0x8a81, 0xe5afbf85daf1), "System.Diagnostics.Eventing.FrameworkEventSource"},
    {GUID_OF(0xd30b5633, 0x7ef1, 0x5485, 0xb4e0, 0x94979b102068), "System.Net.Http"},
    {GUID_OF(0x4b326142, 0xbfb5, 0x5ed3, 0x8585, 0x7714181d14b0), "System.Net.NameResolution"},
    {GUID_OF(0x7beee6b1, 0xe3fa, 0x5ddb, 0x34be, 0x1404ad0e2520), "System.Net.Security"},
    {GUID_OF(0xd5b2e7d4, 0xb6ec, 0x50ae, 0x7cde, 0xaf89427ad21f), "System.Net.Sockets"},
    {GUID_OF(0x2e5dba47, 0xa3d2, 0x4d16, 0x8ee0, 0x6671ffdcd7b5), "System.Threading.Tasks.TplEventSource"},
    {GUID_OF(0x9b79ee91, 0xb5fd, 0x41c0, 0xa243, 0x4248e266e9d0), "Windows Kernel"},
};

const char *well_known_provider_name(const struct event_identity *identity) {
    if (identity->format == FORMAT_KERNEL) {
        return "Windows Kernel";
    }
    for (size_t i = 0; i < COUNT_OF(providers); i++) {
        if (guid_equal(&providers[i].guid, &identity->provider)) {
            return providers[i].name;
        }
    }
    return NULL;
}

// A name-based UUID of the name in upper case and UTF-16BE. Letters beyond ASCII are taken as typed.
bool provider_guid_of_name(const char *name, struct guid *guid) {
    uint8_t input[16 + 2 * SCHEMA_MAX_NAME] = {0x48, 0x2C, 0x2D, 0xB2, 0xC3, 0x90, 0x47, 0xC8,
                                               0x87, 0xF8, 0x1A, 0x15, 0xBF, 0xC1, 0x30, 0xFB};
    size_t size = 16;
    for (size_t left = strlen(name); left;) {
        uint32_t letter = 0;
        size_t length = utf8_decode(name, left, &letter);
        if (!length || letter > UINT16_MAX || size == sizeof input) {
            return false;
        }
        letter -= letter >= 'a' && letter <= 'z' ? 'a' - 'A' : 0;
        input[size++] = (uint8_t)(letter >> 8);
        input[size++] = (uint8_t)letter;
        name += length;
        left -= length;
    }
    uint8_t digest[EVP_MAX_MD_SIZE];
    if (!EVP_Digest(input, size, digest, NULL, EVP_sha1(), NULL)) {
        return false;
    }
    memcpy(guid->bytes, digest, sizeof guid->bytes);
    guid->bytes[7] = (guid->bytes[7] & 0x0F) | 0x50;
    return true;
}
