// The events of the .NET runtime, its rundown and its task library, under PerfView's names.
#include "trace/schema/built_in.h"

#define METHOD                                                                                                   \
    "MethodID:x64 ModuleID:x64 MethodStartAddress:x64 MethodSize MethodToken:x32 _ MethodFlags:0.7=MethodFlags " \
    "OptimizationTier:7.3=Tier"
#define METHOD_NAMES " MethodNamespace:w MethodName:w MethodSignature:w"
#define METHOD_TAIL " +1 @ +2 ReJITID:x64"
#define IL_MAP                                                                                         \
    "MethodID:x64 ReJITID:x64 MethodExtent:u8 CountOfMapEntries:u16 ILOffsets:i32[CountOfMapEntries] " \
    "NativeOffsets[CountOfMapEntries] @ +1 ILVersionID:x64"
#define MODULE_FILES "ModuleFlags=ModuleFlags _ ModuleILPath:w ModuleNativePath:w +1 @"
#define MODULE                                                                                \
    "ModuleID:x64 AssemblyID:x64 " MODULE_FILES " +2 ManagedPdbSignature:guid ManagedPdbAge " \
    "ManagedPdbBuildPath:w NativePdbSignature:guid NativePdbAge NativePdbBuildPath:w +3 NativeBuildID:w"
#define DOMAIN_MODULE "ModuleID:x64 AssemblyID:x64 AppDomainID:x64 " MODULE_FILES
#define ASSEMBLY_0 "AssemblyID:x64 AppDomainID:x64 AssemblyFlags=AssemblyFlags FullyQualifiedAssemblyName:w"
#define ASSEMBLY_1 \
    "AssemblyID:x64 AppDomainID:x64 BindingID:x64 AssemblyFlags=AssemblyFlags FullyQualifiedAssemblyName:w @"
#define APP_DOMAIN "AppDomainID:x64 AppDomainFlags=AppDomainFlags AppDomainName:w +1 AppDomainIndex @"
#define THREAD "ManagedThreadID:x64 AppDomainID:x64 Flags=ThreadFlags ManagedThreadIndex OSThreadID @"
#define RUNTIME                                                                                          \
    "@ Sku:u16=Sku BclMajorVersion:u16 BclMinorVersion:u16 BclBuildNumber:u16 BclQfeNumber:u16 "         \
    "VMMajorVersion:u16 VMMinorVersion:u16 VMBuildNumber:u16 VMQfeNumber:u16 StartupFlags=StartupFlags " \
    "StartupMode:u8=StartupMode CommandLine:w ComObjectGuid:guid RuntimeDllPath:w"
#define STACK "@ _:u16 FrameCount Stack:ptr[FrameCount]"
#define COMPILED "MethodBeingCompiledNamespace:w MethodBeingCompiledName:w MethodBeingCompiledNameSignature:w "
#define INLINING                                                                                         \
    COMPILED "InlinerNamespace:w InlinerName:w InlinerNameSignature:w InlineeNamespace:w InlineeName:w " \
             "InlineeNameSignature:w "
#define TAIL_CALL                                                                                   \
    COMPILED "CallerNamespace:w CallerName:w CallerNameSignature:w CalleeNamespace:w CalleeName:w " \
             "CalleeNameSignature:w TailPrefix:bool "
#define BULK "Index Count @ Values:{[Count] "
#define IO_THREADS "IOThreadCount RetiredIOThreads +1 @"
#define WORKERS "ActiveWorkerThreadCount RetiredWorkerThreadCount @"
#define HANDLER "EntryEIP:x64 MethodID:x64 MethodName:w @"
#define INTEROP                                                                                 \
    "ManagedInteropMethodToken:x32 ManagedInteropMethodNamespace:w ManagedInteropMethodName:w " \
    "ManagedInteropMethodSignature:w"
#define BINDING \
    "@ AssemblyName:w AssemblyPath:w RequestingAssembly:w AssemblyLoadContext:w RequestingAssemblyLoadContext:w"

const struct built_in_events clr_events[] = {
    {"GC", "1:Start", 0, 0, "Count Reason=GCReason"},
    {"GC", "1:Start", 1, 2, "Count Depth Reason=GCReason Type=GCType @ +2 ClientSequenceNumber:u64"},
    {"GC", "2:Stop", 0, 0, "Count Depth:u16"},
    {"GC", "2:Stop", 1, 1, "Count Depth @"},
    {"GC",
     "3:RestartEEStop 7:RestartEEStart 8:SuspendEEStop 11:CreateConcurrentThread 12:TerminateConcurrentThread "
     "14:FinalizersStart",
     0, 1, "+1 @"},
    {"GC", "4:HeapStats", 0, 2,
     "GenerationSize0:u64 TotalPromotedSize0:u64 GenerationSize1:u64 TotalPromotedSize1:u64 GenerationSize2:u64 "
     "TotalPromotedSize2:u64 GenerationSize3:u64 TotalPromotedSize3:u64 FinalizationPromotedSize:u64 "
     "FinalizationPromotedCount:u64 PinnedObjectCount SinkBlockCount GCHandleCount +1 @ +2 GenerationSize4:u64 "
     "TotalPromotedSize4:u64"},
    {"GC", "5:CreateSegment", 0, 1, "Address:x64 Size:u64 Type=SegmentType +1 @"},
    {"GC", "6:FreeSegment", 0, 1, "Address:x64 +1 @"},
    {"GC", "9:SuspendEEStart", 0, 0, "Reason:u16=SuspendReason"},
    {"GC", "9:SuspendEEStart", 1, 1, "Reason=SuspendReason Count:i32 @"},
    {"GC", "10:AllocationTick", 0, 4,
     "AllocationAmount AllocationKind=AllocationKind +1 @ +2 AllocationAmount64:u64 TypeID:ptr TypeName:w HeapIndex "
     "+3 Address:ptr +4 ObjectSize:u64"},
    {"GC", "13:FinalizersStop", 0, 1, "Count +1 @"},
    {"GC", "16:BulkRootEdge", 0, 0, BULK "RootedNodeAddress:ptr GCRootKind:u8 GCRootFlag:x32 GCRootID:ptr }"},
    {"GC", "17:BulkRootConditionalWeakTableElementEdge", 0, 0, BULK "GCKeyNodeID:ptr GCValueNodeID:ptr GCRootID:ptr }"},
    {"GC", "18:BulkNode", 0, 0, BULK "Address:ptr Size:u64 TypeID:x64 EdgeCount:u64 }"},
    {"GC", "19:BulkEdge", 0, 0, BULK "Value:ptr ReferencingFieldID }"},
    {"GC", "20:SampledObjectAllocation 32:SampledObjectAllocation", 0, 0,
     "Address:ptr TypeID:ptr ObjectCountForTypeSample TotalSizeForTypeSample:u64 @"},
    {"GC", "21:BulkSurvivingObjectRanges", 0, 0, BULK "RangeBase:ptr RangeLength:u64 }"},
    {"GC", "22:BulkMovedObjectRanges", 0, 0, BULK "OldRangeBase:ptr NewRangeBase:ptr RangeLength:u64 }"},
    {"GC", "23:GenerationRange", 0, 0, "Generation:u8 RangeStart:ptr RangeUsedLength:u64 RangeReservedLength:u64 @"},
    {"GC", "25:MarkStackRoots 26:MarkFinalizeQueueRoots 27:MarkHandles 28:MarkCards", 0, 0, "HeapNum @"},
    {"GC", "29:FinalizeObject", 0, 0, "TypeID:ptr ObjectID:ptr @"},
    {"GC", "30:SetGCHandle", 0, 0, "HandleID:ptr ObjectID:ptr Kind=HandleKind Generation AppDomainID:x64 @"},
    {"GC", "31:DestroyGCHandle", 0, 0, "HandleID:ptr @"},
    {"GC", "33:PinObjectAtGCTime", 0, 0, "HandleID:ptr ObjectID:ptr ObjectSize:u64 TypeName:w @"},
    {"GC", "35:Triggered", 0, 0, "Reason=GCReason @"},
    {"GC", "34:PinPlugAtGCTime 36:BulkRootCCW 37:BulkRCW 38:BulkRootStaticVar 206:GenAwareBegin 207:GenAwareEnd"},
    {"GC", "202:MarkWithType", 0, 0, "HeapNum @ Type Promoted:u64"},
    {"GC", "203:Join", 2, 2, "Heap JoinTime JoinType @ ID"},
    {"GC", "204:PerHeapHistory", 3, 3,
     "@ FreeListAllocated:size FreeListRejected:size EndOfSegAllocated:size CondemnedAllocated:size "
     "PinnedAllocated:size PinnedAllocatedAdvance:size RunningFreeListEfficiency CondemnReasons0 CondemnReasons1 "
     "CompactMechanisms:x32 ExpandMechanisms:x32 HeapIndex ExtraGen0Commit:size Count Values:{[Count] SizeBefore:size "
     "FreeListSpaceBefore:size FreeObjSpaceBefore:size SizeAfter:size FreeListSpaceAfter:size FreeObjSpaceAfter:size "
     "In:size PinnedSurv:size NonePinnedSurv:size Budget:size }"},
    {"GC", "205:GlobalHeapHistory", 1, 4,
     "FinalYoungestDesired:u64 NumHeaps:i32 CondemnedGeneration Gen0ReductionCount Reason=GCReason "
     "GlobalMechanisms=Mechanisms @ +2 PauseMode=PauseMode MemoryPressure +3 CondemnReasons0 CondemnReasons1 "
     "+4 Count Times[Count]"},
    {"GC", "208:LOHCompact", 0, 0, "@ Count:u16"},
    {"GC", "209:FitBucketInfo", 0, 0, "@ BucketKind:u16=BucketKind TotalSize:u64 Count:u16"},
    {"GarbageCollection", "200:IncreaseMemoryPressure", 0, 0, "BytesAllocated:u64 @"},
    {"GarbageCollection", "201:DecreaseMemoryPressure", 0, 0, "BytesFreed:u64 @"},
    {"AllocationSampling", "303:AllocationSampled", 0, 0,
     "AllocationKind=AllocationKind @ TypeID:ptr TypeName:w Address:ptr ObjectSize:u64 SampledByteOffset:u64"},
    {"Type", "15:BulkType", 0, 0,
     "Count @ Values:{[Count] TypeID:x64 ModuleID:x64 TypeNameID:x32 Flags:x32 CorElementType:u8 TypeName:w "
     "TypeParameterCount TypeParameters:x64[TypeParameterCount] }"},
    {"TypeLoad", "73:Start", 0, 0, "TypeLoadStartID @ TypeName:w"},
    {"TypeLoad", "74:Stop", 0, 0, "TypeLoadStartID @ LoadLevel:u16 TypeID:x64 TypeName:w"},

    {"IOThreadCreation", "44:Start 45:Stop", 0, 1, IO_THREADS},
    {"IOThreadRetirement", "46:Start 47:Stop", 0, 1, IO_THREADS},
    {"ThreadPoolWorkerThread", "50:Start 51:Stop 57:Wait", 0, 0, WORKERS},
    {"ThreadPoolWorkerThreadRetirement", "52:Start 53:Stop", 0, 0, WORKERS},
    {"ThreadPoolWorkerThreadAdjustment", "54:Sample", 0, 0, "Throughput:f64 @"},
    {"ThreadPoolWorkerThreadAdjustment", "55:Adjustment", 0, 0,
     "AverageThroughput:f64 NewWorkerThreadCount Reason=AdjustmentReason @"},
    {"ThreadPoolWorkerThreadAdjustment", "56:Stats", 0, 0,
     "Duration:f64 Throughput:f64 ThreadWave:f64 ThroughputWave:f64 ThroughputErrorEstimate:f64 "
     "AverageThroughputErrorEstimate:f64 ThroughputRatio:f64 Confidence:f64 NewControlSetting:f64 "
     "NewThreadWaveMagnitude:u16 @"},
    {"YieldProcessorMeasurement", "58", 0, 0, "@ NsPerYield:f64 EstablishedNsPerYield:f64"},
    {"ThreadPoolMinMaxThreads", "59", 0, 0,
     "MinWorkerThreads:u16 MaxWorkerThreads:u16 MinIOCompletionThreads:u16 MaxIOCompletionThreads:u16 @"},
    {"ThreadPoolWorkingThreadCount", "60:Start", 0, 0, "Count @"},
    {"ThreadPool", "61:Enqueue 62:Dequeue", 0, 0, "WorkID:ptr @"},
    {"ThreadPool", "63:IOEnqueue", 0, 0, "NativeOverlapped:ptr Overlapped:ptr MultiDequeues:bool @"},
    {"ThreadPool", "64:IODequeue 65:IOPack", 0, 0, "NativeOverlapped:ptr Overlapped:ptr @"},
    {"Thread", "70:Creating 71:Running", 0, 0, "ID:ptr @"},
    {"AppDomainResourceManagement", "83:MemAllocated", 0, 0, "AppDomainID:x64 Allocated:u64 @"},
    {"AppDomainResourceManagement", "84:MemSurvived", 0, 0, "AppDomainID:x64 Survived:u64 ProcessSurvived:u64 @"},
    {"AppDomainResourceManagement", "85:ThreadCreated", 0, 0, THREAD},
    {"AppDomainResourceManagement", "86:ThreadTerminated 87:DomainEnter", 0, 0,
     "ManagedThreadID:x64 AppDomainID:x64 @"},

    {"Exception", "80:Start", 0, 1,
     "+1 ExceptionType:w ExceptionMessage:w ExceptionEIP:ptr ExceptionHRESULT:x32 ExceptionFlags:u16=ExceptionFlags @"},
    {"Exception", "256:Stop", 0, 0, ""},
    {"ExceptionCatch", "250:Start", 0, 0, HANDLER},
    {"ExceptionCatch", "251:Stop", 0, 0, ""},
    {"ExceptionFinally", "252:Start", 0, 0, HANDLER},
    {"ExceptionFinally", "253:Stop", 0, 0, ""},
    {"ExceptionFilter", "254:Start", 0, 0, HANDLER},
    {"ExceptionFilter", "255:Stop", 0, 0, ""},
    {"Contention", "81:Start", 0, 2,
     "+1 ContentionFlags:u8=ContentionFlags @ +2 LockID:ptr AssociatedObjectID:ptr LockOwnerThreadID:u64"},
    {"Contention", "91:Stop", 0, 1, "ContentionFlags:u8=ContentionFlags @ +1 DurationNs:f64"},
    {"Contention", "90:LockCreated", 0, 0, "LockID:ptr AssociatedObjectID:ptr @"},
    {"WaitHandleWait", "301:Start", 0, 0, "WaitSource:u8=WaitSource AssociatedObjectID:ptr @"},
    {"WaitHandleWait", "302:Stop", 0, 0, "@"},
    {"ClrStack", "82:Walk", 0, 0, STACK},

    {"Method", "72:MethodDetails", 0, 0,
     "MethodID:x64 TypeID:x64 MethodToken:x32 TypeParameterCount LoaderModuleID:x64 "
     "TypeParameters:x64[TypeParameterCount]"},
    {"Method", "135:DCStartCompleteV2 136:DCStopCompleteV2", 0, 0, ""},
    {"Method", "137:DCStartV2 138:DCStopV2 141:Load 142:Unload", 0, 2, METHOD METHOD_TAIL},
    {"Method", "139:DCStartVerboseV2 140:DCStopVerboseV2 143:LoadVerbose 144:UnloadVerbose", 0, 2,
     METHOD METHOD_NAMES METHOD_TAIL},
    {"Method", "145:JittingStarted", 0, 1,
     "MethodID:x64 ModuleID:x64 MethodToken:x32 MethodILSize" METHOD_NAMES " +1 @"},
    {"Method", "146:MemoryAllocatedForJitCode", 0, 0,
     "MethodID:x64 ModuleID:x64 JitHotCodeRequestSize:u64 JitRODataRequestSize:u64 AllocatedSizeForJitCode:u64 "
     "JitAllocFlag @"},
    {"Method", "159:R2RGetEntryPoint", 0, 0, "MethodID:x64" METHOD_NAMES " EntryPoint:x64 @"},
    {"Method", "160:R2RGetEntryPointStart", 0, 0, "MethodID:x64 @"},
    {"Method", "185:InliningSucceeded", 0, 0, INLINING "@"},
    {"Method", "186:InliningFailedAnsi", 0, 0, INLINING "FailAlways:bool FailReason:s @"},
    {"Method", "192:InliningFailed", 0, 0, INLINING "FailAlways:bool FailReason:w @"},
    {"Method", "188:TailCallSucceeded", 0, 0, TAIL_CALL "TailCallType=TailCallType @"},
    {"Method", "189:TailCallFailed", 0, 0, TAIL_CALL "FailReason:s @"},
    {"Method", "191:TailCallFailed", 0, 0, TAIL_CALL "FailReason:w @"},
    {"Method", "190:ILToNativeMap", 0, 1, IL_MAP},
    {"ILStub", "88:StubGenerated", 0, 0,
     "@ ModuleID:x64 StubMethodID:x64 StubFlags:x32 " INTEROP
     " NativeMethodSignature:w StubMethodSignature:w StubMethodILCode:w"},
    {"ILStub", "89:StubCacheHit", 0, 0, "@ ModuleID:x64 StubMethodID:x64 " INTEROP},
    {"TieredCompilation", "280:Settings", 0, 0, "@ Flags=TieringFlags"},
    {"TieredCompilation", "281:Pause", 0, 0, "@"},
    {"TieredCompilation", "282:Resume", 0, 0, "@ NewMethodCount"},
    {"TieredCompilation", "283:BackgroundJitStart", 0, 0, "@ PendingMethodCount"},
    {"TieredCompilation", "284:BackgroundJitStop", 0, 0, "@ PendingMethodCount JittedMethodCount"},

    {"Loader", "149:ModuleDCStartV2 150:ModuleDCStopV2 152:ModuleLoad 153:ModuleUnload", 0, 3, MODULE},
    {"Loader", "151:DomainModuleLoad", 0, 1, DOMAIN_MODULE},
    {"Loader", "154:AssemblyLoad 155:AssemblyUnload", 0, 0, ASSEMBLY_0},
    {"Loader", "154:AssemblyLoad 155:AssemblyUnload", 1, 1, ASSEMBLY_1},
    {"Loader", "156:AppDomainLoad 157:AppDomainUnload", 0, 1, APP_DOMAIN},
    {"AssemblyLoader", "290:Start", 0, 0, BINDING},
    {"AssemblyLoader", "291:Stop", 0, 0, BINDING " Success:bool ResultAssemblyName:w ResultAssemblyPath:w Cached:bool"},
    {"AssemblyLoader", "292:ResolutionAttempted", 0, 0,
     "@ AssemblyName:w Stage:u16 AssemblyLoadContext:w Result:u16 ResultAssemblyName:w ResultAssemblyPath:w "
     "ErrorMessage:w"},
    {"AssemblyLoader", "296:KnownPathProbed", 0, 0, "@ FilePath:w Source:u16 Result:x32"},
    {"StrongNameVerification", "181:Start 182:Stop", 0, 1,
     "VerificationFlags:x32 ErrorCode:x32 FullyQualifiedAssemblyName:w +1 @"},
    {"AuthenticodeVerification", "183:Start 184:Stop", 0, 1, "VerificationFlags:x32 ErrorCode:x32 ModulePath:w +1 @"},
    {"Runtime", "187:Start", 0, 0, RUNTIME},
    {0},
};

const struct built_in_events clr_rundown_events[] = {
    {"ClrStack", "0:Walk", 0, 0, STACK},
    {"GC", "10:SettingsRundown", 0, 0,
     "HardLimit:u64 LOHThreshold:u64 PhysicalMemoryConfig:u64 Gen0MinBudgetConfig:u64 Gen0MaxBudgetConfig:u64 "
     "HighMemPercentConfig BitSettings=GCSettings @"},
    {"Method", "141:DCStart 142:DCStop", 0, 2, METHOD METHOD_TAIL},
    {"Method", "143:DCStartVerbose 144:DCStopVerbose", 0, 2, METHOD METHOD_NAMES METHOD_TAIL},
    {"Method", "145:DCStartComplete 146:DCStopComplete 147:DCStartInit 148:DCStopInit", 0, 1, "+1 @"},
    {"Method", "149:ILToNativeMapDCStart 150:ILToNativeMapDCStop", 0, 1, IL_MAP},
    {"Loader", "151:DomainModuleDCStart 152:DomainModuleDCStop", 0, 1, DOMAIN_MODULE},
    {"Loader", "153:ModuleDCStart 154:ModuleDCStop", 0, 3, MODULE},
    {"Loader", "155:AssemblyDCStart 156:AssemblyDCStop", 0, 0, ASSEMBLY_0},
    {"Loader", "155:AssemblyDCStart 156:AssemblyDCStop", 1, 1, ASSEMBLY_1},
    {"Loader", "157:AppDomainDCStart 158:AppDomainDCStop", 0, 1, APP_DOMAIN},
    {"Loader", "159:ThreadDCStop", 0, 0, THREAD},
    {"Runtime", "187:Start", 0, 0, RUNTIME},
    {"TieredCompilationRundown", "280:SettingsDCStart", 0, 0, "@ Flags=TieringFlags"},
    {0},
};

// What PerfView records of the runtime's private provider, whose manifest Windows does not install.
const struct built_in_events clr_private_events[] = {
    {"GC", "2:Settings", 0, 1, "SegmentSize:u64 LargeObjectSegmentSize:u64 ServerGC:bool +1 @"},
    {"GC", "4:PerHeapHistory", 1, 2, NULL},
    {"GC", "5:GlobalHeapHistory", 0, 1,
     "FinalYoungestDesired:u64 NumHeaps:i32 CondemnedGeneration Gen0ReductionCount Reason=GCReason "
     "GlobalMechanisms=Mechanisms +1 @"},
    {"GC", "7:MarkStackRoots 8:MarkFinalizeQueueRoots 9:MarkHandles 10:MarkCards", 0, 1, "HeapNum +1 @"},
    {"GC",
     "11:BGCStart 12:BGC1stNonCondStop 13:BGC1stConStop 14:BGC2ndNonConStart 15:BGC2ndNonConStop 16:BGC2ndConStart "
     "17:BGC2ndConStop 18:BGCPlanStop 19:BGCSweepStop",
     0, 0, "@"},
    {"GC", "20:BGCDrainMark", 0, 0, "Objects:u64 @"},
    {"GC", "21:BGCRevisit", 0, 0, "Pages:u64 Objects:u64 IsLarge @"},
    {"GC", "22:BGCOverflow", 0, 0, "Min:u64 Max:u64 Objects:u64 IsLarge @"},
    {"GC", "23:BGCAllocWaitStart 24:BGCAllocWaitStop", 0, 0, "Reason @"},
    {"Binding",
     "159:PolicyPhaseStart 160:PolicyPhaseStop 161:NgenPhaseStart 162:NgenPhaseStop 163:LoopupAndProbingPhaseStart "
     "164:LookupAndProbingPhaseStop 165:LoaderPhaseStart 166:LoaderPhaseStop 167:PhaseStart 168:PhaseStop "
     "169:DownloadPhaseStart 170:DownloadPhaseStop 171:LoaderAssemblyInitPhaseStart 172:LoaderAssemblyInitPhaseStop "
     "173:LoaderMappingPhaseStart 174:LoaderMappingPhaseStop 175:LoaderDeliverEventPhaseStart "
     "176:LoaderDeliverEventsPhaseStop",
     0, 0, "AppDomainID LoadContextID FromLoaderCache DynamicLoad AssemblyCodebase:w AssemblyName:w @"},
    {"NgenBinder", "188:NgenBind", 0, 0, "@ BindingID:u64 ReasonCode AssemblyName:w"},
    {"Binding", "196:FusionMessage", 0, 0, "@ Prepend:bool Message:w"},
    {0},
};

// These two log their own manifests, which a wrapped recording may have lost.
#define TASK "OriginatingTaskSchedulerID:i32 OriginatingTaskID:i32 TaskID:i32"
const struct built_in_events task_events[] = {
    {"TaskScheduled", "7:Send", 0, 1, TASK " CreatingTaskID:i32 TaskCreationOptions:i32 ? appDomain:i32"},
    {"TaskExecute", "8:Start", 0, 0, TASK},
    {"TaskExecute", "9:Stop", 0, 1, TASK " IsExceptional:bool"},
    {"TaskWait", "10:Send", 0, 3, TASK " Behavior=WaitBehavior ? ContinueWithTaskID:i32"},
    {"TaskWait", "11:Stop", 0, 0, TASK},
    {"AwaitTaskContinuationScheduled", "12:Send", 0, 0,
     "OriginatingTaskSchedulerID:i32 OriginatingTaskID:i32 ContinueWithTaskId:i32"},
    {"TaskWaitContinuationComplete", "13", 0, 0, "TaskID:i32"},
    {"TaskWaitContinuationStarted", "19", 0, 0, "TaskID:i32"},
    {0},
};

const struct built_in_events framework_events[] = {
    {"ThreadPoolEnqueueWork", "30", 0, 0, "workID:i64"},
    {"ThreadPoolDequeueWork", "31", 0, 0, "workID:i64"},
    {0},
};

const struct built_in_map clr_maps[] = {
    {"GCReason", false,
     "AllocSmall Induced LowMemory Empty AllocLarge OutOfSpaceSOH OutOfSpaceLOH InducedNotForced Internal "
     "InducedLowMemory InducedCompacting LowMemoryHost PMFullGC LowMemoryHostBlocking"},
    {"GCType", false, "NonConcurrentGC BackgroundGC ForegroundGC"},
    {"SuspendReason", false,
     "SuspendOther SuspendForGC SuspendForAppDomainShutdown SuspendForCodePitching SuspendForShutdown "
     "SuspendForDebugger SuspendForGCPrep SuspendForDebuggerSweep"},
    {"SegmentType", false, "SmallObjectHeap LargeObjectHeap ReadOnlyHeap PinnedObjectHeap"},
    {"AllocationKind", false, "Small Large Pinned"},
    {"HandleKind", false, "WeakShort WeakLong Strong Pinned Variable RefCounted Dependent AsyncPinned SizedRef"},
    {"Mechanisms", true, "None=0 Concurrent Compaction Promotion Demotion CardBundles"},
    {"PauseMode", false, "Batch Interactive LowLatency SustainedLowLatency NoGC"},
    {"BucketKind", false, "LargestFreeListItems PlugsInCondemned"},
    {"GCSettings", true,
     "None=0 GCSettingsConcurrent GCSettingsLargePages GCSettingsFrozenSegs GCSettingsHardLimitConfig "
     "GCSettingsNoAffinitize"},
    {"AdjustmentReason", false,
     "Warmup Initializing RandomMove ClimbingMove ChangePoint Stabilizing Starvation ThreadTimedOut "
     "CooperativeBlocking"},
    {"ThreadFlags", true, "None=0 GCSpecial Finalizer ThreadPoolWorker"},
    {"ExceptionFlags", true, "None=0 HasInnerException Nested ReThrown CorruptedState CLSCompliant"},
    {"ContentionFlags", false, "Managed Native"},
    {"WaitSource", false, "Unknown MonitorWait"},
    {"WaitBehavior", false, "Synchronous=1 Asynchronous"},
    {"MethodFlags", true,
     "None=0 Dynamic Generic HasSharedGenericCode Jitted JitHelper ProfilerRejectedPrecompiledCode "
     "ReadyToRunRejectedPrecompiledCode"},
    {"Tier", false,
     "Unknown MinOptJitted Optimized QuickJitted OptimizedTier1 OptimizedTier1OSR InstrumentedTier "
     "InstrumentedTierOptimized"},
    {"TailCallType", false, "OptimizedTailCall RecursiveLoop HelperAssistedTailCall"},
    {"TieringFlags", true, "None=0 QuickJit QuickJitForLoops TieredPGO ReadyToRun"},
    {"ModuleFlags", true,
     "None=0 DomainNeutral Native Dynamic Manifest IbcOptimized ReadyToRunModule PartialReadyToRunModule"},
    {"AssemblyFlags", true, "None=0 DomainNeutral Dynamic Native Collectible ReadyToRun"},
    {"AppDomainFlags", true, "None=0 Default Executable Shared"},
    {"Sku", true, "None=0 DesktopClr CoreClr"},
    {"StartupMode", true, "None=0 ManagedExe HostedClr IjwDll ComActivated Other"},
    {"StartupFlags", true,
     "None=0 CONCURRENT_GC LOADER_OPTIMIZATION_SINGLE_DOMAIN LOADER_OPTIMIZATION_MULTI_DOMAIN LOADER_SAFEMODE=0x10 "
     "LOADER_SETPREFERENCE=0x100 SERVER_GC=0x1000 HOARD_GC_VM SINGLE_VERSION_HOSTING_INTERFACE "
     "LEGACY_IMPERSONATION=0x10000 DISABLE_COMMITTHREADSTACK ALWAYSFLOW_IMPERSONATION TRIM_GC_COMMIT ETW"},
    {0},
};
