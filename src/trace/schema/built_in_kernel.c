// The kernel's events by hook, and the records that a merge adds. Names are PerfView's where it has them.
#include "trace/schema/built_in.h"

#define ANY_VERSION 0, UINT8_MAX

#define PROCESS_HOOKS "0x301:Start 0x302:Stop 0x303:DCStart 0x304:DCStop 0x327:Defunct"
#define PROCESS_IDS "ProcessID ParentID SessionID:i32 ExitStatus:i32 "
#define THREAD_HOOKS "0x501:Start 0x502:Stop 0x503:DCStart 0x504:DCStop"
#define THREAD_STACKS "ProcessID ThreadID StackBase:ptr StackLimit:ptr UserStackBase:ptr UserStackLimit:ptr "
#define IMAGE_HOOKS "0x30A:Load 0x140A:Load 0x1402:Unload 0x1403:DCStart 0x1404:DCStop"
#define REGISTRY_HOOKS                                                                             \
    "0x90A:Create 0x90B:Open 0x90C:Delete 0x90D:Query 0x911:EnumerateKey 0x912:EnumerateValueKey " \
    "0x913:QueryMultipleValue 0x914:SetInformation 0x915:Flush 0x916:KCBCreate 0x917:KCBDelete "   \
    "0x918:KCBRundownBegin 0x919:KCBRundownEnd 0x91A:Virtualize 0x91B:Close 0x91C:SetSecurity 0x91D:QuerySecurity"
#define REGISTRY_VALUE_HOOKS "0x90E:SetValue 0x90F:DeleteValue 0x910:QueryValue"
#define REGISTRY_1 "Status:ptr KeyHandle:ptr ElapsedTime:i64 Index "
#define REGISTRY_2 "InitialTime:i64 Status:x32 Index KeyHandle:ptr "
#define FILE_2 "IrpPtr:ptr ThreadID:size FileObject:ptr FileKey:ptr"
#define FILE_3 "IrpPtr:ptr FileObject:ptr FileKey:ptr"
#define FILE_CREATE \
    "_ CreateOptions:0.24 CreateDisposition:24.8=Disposition FileAttributes:x32 ShareAccess=Sharing FileName:path"
#define FILE_SIMPLE_HOOKS "0x441:Cleanup 0x442:Close 0x449:Flush"
#define FILE_INFO_HOOKS "0x445:SetInfo 0x446:Delete 0x447:Rename 0x44A:QueryInfo 0x44B:FSControl"
#define FILE_VIEW_HOOKS "0x425:MapFile 0x426:UnmapFile 0x427:MapFileDCStart 0x428:MapFileDCStop"
#define FILTER "RoutineAddr:ptr FileObject:ptr FileContext:ptr IrpPtr:ptr CallbackDataPtr:ptr MajorFunction"
#define IPV4 "ProcessID size daddr:ip4 saddr:ip4 dport:port sport:port "
#define IPV6 "ProcessID size daddr:ip6 saddr:ip6 dport:port sport:port "
#define SEQUENCE "seqnum connid:ptr"
#define CONNECT "mss:u16 sackopt:u16 tsopt:u16 wsopt:u16 rcvwin rcvwinscale:i16 sndwinscale:i16 " SEQUENCE
#define INTERRUPT "InitialTime:u64 Routine:ptr ReturnValue:u8 Vector:u16 _:u8"
#define STACK_OWNER "EventTimeStamp:u64 ProcessID ThreadID "
#define DEVICE "DeviceID:w DeviceDescription:w FriendlyName:w"

const struct built_in_events kernel_events[] = {
    {"EventTrace", "0", ANY_VERSION,
     "BufferSize Version ProviderVersion NumberOfProcessors EndTime:time TimerResolution MaxFileSize LogFileMode:x32 "
     "BuffersWritten StartBuffers PointerSize EventsLost CPUSpeed _:ptr _:ptr UtcOffsetMinutes:i32 _:b172 "
     "BootTime:time PerfFreq:u64 StartTime:time ReservedFlags BuffersLost SessionName:w LogFileName:w"},
    {"EventTrace", "0x05:Extension 0x20:EndExtension", 0, 2,
     "GroupMask1:x32 GroupMask2:x32 GroupMask3:x32 GroupMask4:x32 GroupMask5:x32 GroupMask6:x32 GroupMask7:x32 "
     "GroupMask8:x32 +2 KernelEventVersion"},
    {"EventTrace", "0x08:RundownComplete", ANY_VERSION, ""},
    {"EventTrace", "0x40:DbgIdRSDS", ANY_VERSION, "GuidSig:guid Age PDBFileName:s"},
    {"EventTrace", "0x42:BuildInfo", ANY_VERSION, "BuildString:s"},
    {"EventTrace", "0x50:PartitionInfoExtension", 0, 2,
     "EventVersion:u16 _:u16 PartitionType QpcOffsetFromRoot:i64 ? PartitionId:guid ParentId:guid"},

    {"Process", PROCESS_HOOKS, 1, 1, "PageDirectoryBase:ptr " PROCESS_IDS "UserSID:user ImageFileName:s"},
    {"Process", PROCESS_HOOKS, 2, 2, "UniqueProcessKey:ptr " PROCESS_IDS "UserSID:user ImageFileName:s CommandLine:w"},
    {"Process", PROCESS_HOOKS, 3, 3,
     "UniqueProcessKey:ptr " PROCESS_IDS "PageDirectoryBase:ptr UserSID:user ImageFileName:s CommandLine:w"},
    {"Process", PROCESS_HOOKS, 4, 5,
     "UniqueProcessKey:ptr " PROCESS_IDS "PageDirectoryBase:ptr Flags=ProcessFlags UserSID:user ImageFileName:s "
     "CommandLine:w PackageFullName:w ApplicationID:w +5 ? ExitTime:time"},
    {"Process", "0x30B:Terminate", 2, 2, "ProcessID"},
    {"Process", "0x320:PerfCtr 0x321:PerfCtrRundown", 2, 2,
     "ProcessID PageFaultCount HandleCount _ PeakVirtualSize:size PeakWorkingSetSize:size PeakPagefileUsage:size "
     "QuotaPeakPagedPoolUsage:size QuotaPeakNonPagedPoolUsage:size VirtualSize:size WorkingSetSize:size "
     "PagefileUsage:size QuotaPagedPoolUsage:size QuotaNonPagedPoolUsage:size PrivatePageCount:size"},

    {"Thread", THREAD_HOOKS, 1, 1,
     "ProcessID ThreadID ? StackBase:ptr StackLimit:ptr UserStackBase:ptr UserStackLimit:ptr StartAddr:ptr "
     "Win32StartAddr:ptr WaitMode:i8"},
    {"Thread", THREAD_HOOKS, 2, 2, THREAD_STACKS "StartAddr:ptr Win32StartAddr:ptr TebBase:ptr SubProcessTag"},
    {"Thread", THREAD_HOOKS, 3, 4,
     THREAD_STACKS "Affinity:ptr Win32StartAddr:ptr TebBase:ptr SubProcessTag BasePriority:u8 PagePriority:u8 "
                   "IoPriority:u8 ThreadFlags:u8 ? ThreadName:w"},
    {"Thread", "0x548:SetName", 2, 2, "ProcessID ThreadID ThreadName:w"},
    {"Thread", "0x524:CSwitch", 2, 5,
     "NewThreadID OldThreadID NewThreadPriority:i8 OldThreadPriority:i8 PreviousCState:u8 _:u8 "
     "OldThreadWaitReason:u8=WaitReason _:u8 OldThreadWaitMode:0.1=WaitMode OldThreadState:u8=ThreadState "
     "OldThreadWaitIdealProcessor:u8 NewThreadWaitTime OldThreadQuantum:i32 +5 _"},
    {"Thread", "0x525:CompCS 0x53E:Enqueue 0x53F:Dequeue"},
    {"Thread", "0x529:SpinLock", 2, 2,
     "SpinLockAddress:ptr CallerAddress:ptr AcquireTime:u64 ReleaseTime:u64 WaitTimeInCycles SpinCount ThreadID "
     "InterruptCount Irql:u8 AcquireDepth:u8 Flag:u8 ? _:b5"},
    {"Thread", "0x530:SetPriority 0x531:SetBasePriority 0x533:SetPagePriority 0x534:SetIoPriority", 3, 3,
     "ThreadID OldPriority:u8 NewPriority:u8 _:u16"},
    {"Thread", "0x542:AutoBoostSetFloor", 2, 2,
     "Lock:ptr ThreadID NewCpuPriorityFloor:u8 OldCpuPriority:u8 IoPriorities:u8 BoostFlags:u8"},
    {"Thread", "0x543:AutoBoostClearFloor", 2, 2, "LockAddress:ptr ThreadID BoostBitmap:x16 _:u16"},
    {"Thread", "0x544:AutoBoostEntryExhaustion", 2, 2, "LockAddress:ptr ThreadID"},
    {"Dispatcher", "0x532:ReadyThread", 2, 2,
     "AwakenedThreadID AdjustReason:i8 AdjustIncrement:i8 Flags:u8=ReadyFlags _:u8"},

    {"Image", IMAGE_HOOKS, 0, 0, "ImageBase:ptr ImageSize FileName:path"},
    {"Image", IMAGE_HOOKS, 1, 1, "ImageBase:ptr ImageSize:size ProcessID FileName:path"},
    {"Image", IMAGE_HOOKS, 2, 2,
     "ImageBase:ptr ImageSize:size ProcessID ImageChecksum TimeDateStamp _ DefaultBase:ptr _:b16 FileName:path"},
    {"Image", IMAGE_HOOKS, 3, 3,
     "ImageBase:ptr ImageSize:size ProcessID ImageChecksum TimeDateStamp SignatureLevel:u8 SignatureType:u8 _:u16 "
     "DefaultBase:ptr _:b16 FileName:path"},
    {"Image", "0x1421:KernelBase 0x1422:HypercallPage", 2, 2, "ImageBase:ptr"},

    {"PerfInfo", "0xF22:Mark", ANY_VERSION, "Message:s"},
    {"PerfInfo", "0xF2E:Sample", 2, 2,
     "InstructionPointer:ptr ThreadID Count:u16 _:u8 ExecutingDPC:0.1 ExecutingISR:1.1 Priority:3.5 Rank:u8"},
    {"PerfInfo", "0xF2F:PMCSample", 2, 2, "InstructionPointer:ptr ThreadID ProfileSource:u16 _:u16"},
    {"PerfInfo", "0xF30:PMCCounterConfig", 2, 2, "CounterCount CounterName:w[CounterCount]"},
    {"PerfInfo", "0xF31:PMCCounterCorruption", 2, 2,
     "ProcessorNumber CounterCount CounterStatus:{[CounterCount] ProfileSource LastKnownGoodTimestamp:u64 }"},
    {"PerfInfo", "0xF32:ISR", 2, 2, INTERRUPT " Message"},
    {"PerfInfo", "0xF43:ISR", 2, 2, INTERRUPT},
    {"PerfInfo", "0xF42:ThreadedDPC 0xF44:DPC 0xF45:TimerDPC", 2, 2, "InitialTime:u64 Routine:ptr"},
    {"PerfInfo", "0xF33:SysClEnter", 2, 2, "SysCallAddress:ptr"},
    {"PerfInfo", "0xF34:SysClExit", 2, 2, "SysCallNtStatus:x32"},
    {"PerfInfo", "0xF37:BatchedSample"},
    {"PerfInfo", "0xF3A:DebuggerEnabled", 2, 2, ""},
    {"PerfInfo", "0xF48:SetInterval 0xF49:CollectionStart 0xF4A:CollectionEnd", 2, 3,
     "SampleSource NewInterval OldInterval +3 SourceName:w"},
    {"PerfInfo", "0xF4B:SpinLockCollectionStart 0xF4C:SpinLockCollectionEnd", 3, 3,
     "SpinLockSpinThreshold SpinLockContentionSampleRate SpinLockAcquireSampleRate SpinLockHoldThreshold"},

    {"StackWalk", "0x1820:Stack", 2, 2, STACK_OWNER "Stack:ptr[]"},
    {"StackWalk", "0x1822:KeyCreate 0x1823:KeyDelete 0x1824:KeyRundown", 2, 2, "StackKey:ptr Stack:ptr[]"},
    {"StackWalk", "0x1825:StackKeyKernel 0x1826:StackKeyUser", 2, 2, STACK_OWNER "StackKey:ptr"},

    {"FileIO", "0x400:Name 0x420:FileCreate 0x423:FileDelete 0x424:FileRundown", 0, 3, "FileKey:ptr FileName:path"},
    {"FileIO", "0x440:Create", 2, 2, "IrpPtr:ptr ThreadID:size FileObject:ptr " FILE_CREATE},
    {"FileIO", "0x440:Create", 3, 3, "IrpPtr:ptr FileObject:ptr ThreadID " FILE_CREATE},
    {"FileIO", FILE_SIMPLE_HOOKS, 2, 2, FILE_2},
    {"FileIO", FILE_SIMPLE_HOOKS, 3, 3, FILE_3 " ThreadID"},
    {"FileIO", "0x443:Read 0x444:Write", 2, 2, "Offset:u64 " FILE_2 " IoSize IoFlags:x32"},
    {"FileIO", "0x443:Read 0x444:Write", 3, 3, "Offset:u64 " FILE_3 " ThreadID IoSize IoFlags:x32 ? _"},
    {"FileIO", FILE_INFO_HOOKS, 2, 2, FILE_2 " ExtraInfo:ptr InfoClass"},
    {"FileIO", FILE_INFO_HOOKS, 3, 3, FILE_3 " ExtraInfo:ptr ThreadID InfoClass"},
    {"FileIO", "0x44F:DeletePath 0x450:RenamePath", 3, 3, FILE_3 " ExtraInfo:ptr ThreadID InfoClass FileName:path"},
    {"FileIO", "0x448:DirEnum 0x44D:DirNotify", 2, 2, FILE_2 " Length InfoClass FileIndex FileName:w"},
    {"FileIO", "0x448:DirEnum 0x44D:DirNotify", 3, 3, FILE_3 " ThreadID Length InfoClass FileIndex FileName:w"},
    {"FileIO", "0x44C:OperationEnd", 2, 3, "IrpPtr:ptr ExtraInfo:size NtStatus:x32"},
    {"FileIO", FILE_VIEW_HOOKS, 2, 2, "ViewBase:ptr FileKey:ptr MiscInfo:x64 ViewSize:size ProcessID"},
    {"FileIO", FILE_VIEW_HOOKS, 3, 3, "ViewBase:ptr FileKey:ptr MiscInfo:x64 ViewSize:size ByteOffset:u64 ProcessID"},
    {"FileIO", "0x460:PreOpInit 0x461:PostOpInit", 3, 3, FILTER},
    {"FileIO", "0x462:PreOpCompletion 0x463:PostOpCompletion", 3, 3, "InitialTime:u64 " FILTER},
    {"FileIO", "0x464:PreOpFailure 0x465:PostOpFailure", 3, 3, FILTER " Status:x32"},

    {"DiskIO", "0x10A:Read 0x10B:Write", 2, 3,
     "DiskNumber IrpFlags:x32 Priority:17.3=IoPriority TransferSize _ ByteOffset:u64 FileKey:ptr Irp:ptr "
     "HighResResponseTime:u64 +3 IssuingThreadID"},
    {"DiskIO", "0x10C:ReadInit 0x10D:WriteInit 0x10F:FlushInit", 2, 3, "Irp:ptr +3 IssuingThreadID"},
    {"DiskIO", "0x10E:FlushBuffers", 2, 3,
     "DiskNumber IrpFlags:x32 HighResResponseTime:u64 Irp:ptr +3 IssuingThreadID"},
    {"DiskIO", "0x122:DriverMajorFunctionCall 0x123:DriverMajorFunctionReturn 0x125:DriverCompletionRoutine "
               "0x134:DriverCompleteRequest 0x135:DriverCompleteRequestReturn"},

    {"Memory",
     "0x20A:TransitionFault 0x20B:DemandZeroFault 0x20C:CopyOnWrite 0x20D:GuardMemory 0x20E:HardMemory "
     "0x20F:AccessViolation",
     2, 2, "VirtualAddress:ptr ProgramCounter:ptr"},
    {"Memory", "0x220:HardFault", 2, 2,
     "InitialTime:u64 ReadOffset:u64 VirtualAddress:ptr FileKey:ptr ThreadID ByteCount"},
    {"Memory", "0x270:SystemMemInfo", 0, 2,
     "ZeroPages:size FreePages:size ModifiedPages:size ModifiedNoWritePages:size BadPages:size StandbyPages:size[8] "
     "RepurposedPages:size[8] ModifiedPageFilePages:size"},
    {"Memory", "0x27D:ProcessMemInfo"},
    {"Memory", "0x280:VirtualAllocDCStart 0x281:VirtualAllocDCStop", 2, 2,
     "BaseAddr:ptr Length:size ProcessID Flags=MemoryFlags"},
    {"VirtualMem", "0x262:Alloc 0x263:Free", 2, 2, "BaseAddr:ptr Length:size ProcessID Flags=MemoryFlags"},
    {"Heap", "0x1020:Create", 2, 3, "HeapHandle:ptr Flags:x32"},
    {"Heap", "0x1021:Alloc", 2, 2, "HeapHandle:ptr AllocSize:size AllocAddress:ptr SourceID"},
    {"Heap", "0x1022:ReAlloc", 2, 2,
     "HeapHandle:ptr NewAllocAddress:ptr OldAllocAddress:ptr NewAllocSize:size OldAllocSize:size SourceID"},
    {"Heap", "0x1023:Destroy", 2, 2, "HeapHandle:ptr"},
    {"Heap", "0x1024:Free", 2, 2, "HeapHandle:ptr FreeAddress:ptr SourceID"},
    {"Pool", "0xE20:Alloc 0xE21:SessionAlloc 0xE22:Free 0xE23:SessionFree", 2, 2,
     "Type:x32 Tag:s4 NumberOfBytes:size Entry:ptr"},
    {"Object", "0x1120:CreateHandle 0x1121:CloseHandle", 2, 2, "Object:ptr Handle:x32 ObjectType:u16 ? ObjectName:w"},
    {"Object", "0x1122:DuplicateHandle", 2, 3,
     "Object:ptr SourceHandle:x32 TargetHandle:x32 TargetProcessID ObjectType:u16 ? SourceProcessID"},
    {"Object", "0x1125:TypeDCEnd", 2, 2, "ObjectType:u16 _:u16 ObjectTypeName:w"},
    {"Object", "0x1127:HandleDCEnd", 2, 2, "Object:ptr ProcessID Handle:x32 ObjectType:u16 ObjectName:w"},

    {"TcpIp", "0x60A:Send", 2, 2, IPV4 "startime endtime " SEQUENCE},
    {"TcpIp", "0x61A:SendIPV6", 2, 2, IPV6 "startime endtime " SEQUENCE},
    {"TcpIp", "0x60B:Recv 0x60D:Disconnect 0x60E:Retransmit 0x610:Reconnect 0x612:TCPCopy", 2, 2, IPV4 SEQUENCE},
    {"TcpIp", "0x61B:RecvIPV6 0x61D:DisconnectIPV6 0x61E:RetransmitIPV6 0x620:ReconnectIPV6 0x622:TCPCopyIPV6", 2, 2,
     IPV6 SEQUENCE},
    {"TcpIp", "0x60C:Connect 0x60F:Accept", 2, 2, IPV4 CONNECT},
    {"TcpIp", "0x61C:ConnectIPV6 0x61F:AcceptIPV6", 2, 2, IPV6 CONNECT},
    {"TcpIp", "0x611:Fail", 2, 2, "Proto:u16 FailureCode:u16"},
    {"UdpIp", "0x80A:Send 0x80B:Recv", 2, 2, IPV4 SEQUENCE},
    {"UdpIp", "0x81A:SendIPV6 0x81B:RecvIPV6", 2, 2, IPV6 SEQUENCE},
    {"UdpIp", "0x811:Fail", 2, 2, "Proto:u16 FailureCode:u16"},

    {"Registry", REGISTRY_HOOKS, 1, 1, REGISTRY_1 "KeyName:w"},
    {"Registry", REGISTRY_HOOKS, 2, 2, REGISTRY_2 "KeyName:w"},
    {"Registry", REGISTRY_VALUE_HOOKS, 1, 1, REGISTRY_1 "ValueName:w"},
    {"Registry", REGISTRY_VALUE_HOOKS, 2, 2, REGISTRY_2 "ValueName:w"},
    {"Registry", "0x922:Counters", 2, 2, "Counters:u64[]"},
    {"Registry", "0x923:Config", 2, 2, "CurrentControlSet"},

    {"ALPC", "0x1A21:SendMessage 0x1A22:ReceiveMessage 0x1A23:WaitForReply", 2, 2, "MessageID"},
    {"ALPC", "0x1A24:WaitForNewMessage", 2, 2, "IsServerPort:bool"},
    {"ALPC", "0x1A25:Unwait", 2, 2, "Status:x32"},

    {"SystemConfig", "0xB0A:CPU", 2, 3,
     "MHz NumberOfProcessors MemSize PageSize AllocationGranularity ComputerName:w256 DomainName:w134 "
     "HyperThreadingFlag:ptr +3 HighestUserAddress:ptr ProcessorArchitecture:u16 ProcessorLevel:u16 "
     "ProcessorRevision:u16 PaeEnabled:u8 NxEnabled:u8 MemorySpeed"},
    {"SystemConfig", "0xB0B:PhyDisk", 2, 2,
     "DiskNumber BytesPerSector SectorsPerTrack TracksPerCylinder Cylinders:u64 SCSIPort SCSIPath SCSITarget SCSILun "
     "Manufacturer:w256 PartitionCount WriteCacheEnabled:u8 _:u8 BootDriveLetter:w3 Spare:w2"},
    {"SystemConfig", "0xB0C:LogDisk", 2, 2,
     "StartOffset:u64 PartitionSize:u64 DiskNumber Size DriveType DriveLetterString:w4 _ PartitionNumber "
     "SectorsPerCluster BytesPerSector _ NumberOfFreeClusters:i64 TotalNumberOfClusters:i64 FileSystem:w16 VolumeExt "
     "_"},
    {"SystemConfig", "0xB0D:NIC", 2, 2,
     "PhysicalAddr:x64 PhysicalAddrLen Ipv4Index Ipv6Index NICDescription:w IpAddresses:w DnsServerAddresses:w"},
    {"SystemConfig", "0xB0E:Video", 2, 2,
     "MemorySize XResolution YResolution BitsPerPixel VRefresh ChipType:w256 DACType:w256 AdapterString:w256 "
     "BiosString:w256 DeviceID:w256 StateFlags:x32"},
    {"SystemConfig", "0xB0F:Services", 2, 3,
     "ProcessID ServiceState SubProcessTag ServiceName:w DisplayName:w ProcessName:w +3 ? LoadOrderGroup:w "
     "? SvchostGroup:w"},
    {"SystemConfig", "0xB10:Power", 2, 2, "S1:u8 S2:u8 S3:u8 S4:u8 S5:u8 _:b3"},
    {"SystemConfig", "0xB11:Network", 2, 2, "TcbTablePartitions MaxHashTableSize:i32 MaxUserPort TcpTimedWaitDelay"},
    {"SystemConfig", "0xB15:IRQ", 2, 2, "IRQAffinity:x64 IRQNum DeviceDescriptionLen DeviceDescription:w"},
    {"SystemConfig", "0xB15:IRQ", 3, 3,
     "IRQAffinity:x64 IRQGroup:u16 _:u16 IRQNum DeviceDescriptionLen DeviceDescription:w"},
    {"SystemConfig", "0xB16:PnP", 2, 3, "_ _ _ " DEVICE " +3 PdoName:w"},
    {"SystemConfig", "0xB16:PnP", 4, 4,
     "ClassGuid:guid UpperFiltersCount LowerFiltersCount " DEVICE " PdoName:w ServiceName:w"},
    {"SystemConfig", "0xB16:PnP", 5, 5,
     "ClassGuid:guid UpperFiltersCount LowerFiltersCount DevStatus:x32 DevProblem " DEVICE " PdoName:w ServiceName:w"},
    {"SystemConfig", "0xB17:IDEChannel", 2, 2,
     "TargetID DeviceType DeviceTimingMode LocationInformationLen LocationInformation:w"},
    {"SystemConfig", "0xB19:Platform", 2, 2, "SystemManufacturer:w SystemProductName:w BiosDate:w BiosVersion:w"},
    {0},
};

const struct built_in_map kernel_maps[] = {
    {"ProcessFlags", true, "None=0 PackageFullName Wow64 Protected Packaged"},
    {"WaitMode", false, "KernelMode UserMode"},
    {"ThreadState", false,
     "Initialized Ready Running Standby Terminated Waiting Transition DeferredReady GateWait WaitingForProcessInSwap"},
    {"WaitReason", false,
     "Executive FreePage PageIn PoolAllocation DelayExecution Suspended UserRequest WrExecutive WrFreePage WrPageIn "
     "WrPoolAllocation WrDelayExecution WrSuspended WrUserRequest WrSpare0 WrQueue WrLpcReceive WrLpcReply "
     "WrVirtualMemory WrPageOut WrRendezvous WrKeyedEvent WrTerminated WrProcessInSwap WrCpuRateControl "
     "WrCalloutStack WrKernel WrResource WrPushLock WrMutex WrQuantumEnd WrDispatchInt WrPreempted WrYieldExecution "
     "WrFastMutex WrGuardedMutex WrRundown WrAlertByThreadId WrDeferredPreempt WrPhysicalFault WrIoRing WrMdlCache "
     "WrRcu"},
    {"ReadyFlags", true, "None=0 ReadiedFromDPC KernelSwappedOut ProcessSwappedOut"},
    {"Disposition", false, "SUPERSEDE OPEN_EXISTING CREATE_NEW OPEN_ALWAYS TRUNCATE_EXISTING CREATE_ALWAYS"},
    {"Sharing", true, "None=0 Read Write Delete"},
    {"IoPriority", false, "Notset Verylow Low Normal High Critical"},
    {"MemoryFlags", true, "MEM_COMMIT=0x1000 MEM_RESERVE MEM_DECOMMIT MEM_RELEASE MEM_RESET=0x80000 MEM_TOP_DOWN"},
    {0},
};

const struct built_in_events image_identity_events[] = {
    {"ImageID", "0", ANY_VERSION, "ImageBase:ptr ImageSize:size ProcessID TimeDateStamp OriginalFileName:w"},
    {"ImageID", "32:None 40:DbgDeterm", ANY_VERSION, "ImageBase:ptr ProcessID"},
    {"ImageID", "35:DbgID_NB10", ANY_VERSION, "ImageBase:ptr ProcessID _ Signature:x32 Age PDBFileName:s"},
    {"ImageID", "36:DbgID_RSDS 37:DbgID_ILRSDS", ANY_VERSION, "ImageBase:ptr ProcessID GuidSig:guid Age PDBFileName:s"},
    {"ImageID", "38:DbgPPDB", ANY_VERSION, "ImageBase:ptr ProcessID TimeDateStamp MajorVersion:u16 MinorVersion:u16"},
    {"ImageID", "64:FileVersion", ANY_VERSION,
     "ImageSize TimeDateStamp OrigFileName:w FileDescription:w FileVersion:w BinFileVersion:w VerLanguage:w "
     "ProductName:w CompanyName:w ProductVersion:w ? FileId:w ? ProgramId:w"},
    {0},
};

const struct built_in_events system_identity_events[] = {
    {"SysConfig", "32:BuildInfo", ANY_VERSION, "InstallDate:time BuildLab:w ProductName:w"},
    {"SysConfig", "33:SystemPaths", ANY_VERSION, "SystemDirectory:w SystemWindowsDirectory:w"},
    {"SysConfig", "34:UnknownVolume", ANY_VERSION, "Value:w"},
    {"SysConfig", "35:VolumeMapping", ANY_VERSION, "NtPath:w DosPath:w"},
    {0},
};

const struct built_in_events merged_schema_events[] = {
    {"MetaData", "32:EventInfo", ANY_VERSION, "ProviderGuid:guid EventGuid:guid EventID:u16 Version:u8 _:u8[]"},
    {"MetaData", "33:EventMapInfo", ANY_VERSION, "ProviderGuid:guid _:u8[]"},
    {0},
};

const struct built_in_events system_assessment_events[] = {
    {"WinSat", "33:WinSPR 35:Metrics 37:SystemConfig"},
    {0},
};

// The two events by which Win32k reports a thread that left its messages waiting.
#define UI_WINDOW " ? ClassName:w TopLevelClassName:w ImagePath:w MessageId WParam:x64"
const struct built_in_events ui_delay_events[] = {
    {"InputProcessDelay", "37", 0, 0, "Flags:x32 TimeSinceInputRemoveMs TimeSinceOldestInputMs" UI_WINDOW},
    {"MessageCheckDelay", "38", 0, 0, "Flags:x32 DelayTimeMs TimeSinceInputRemoveMs TimeSinceOldestInputMs" UI_WINDOW},
    {0},
};
