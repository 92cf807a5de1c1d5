// The platform, profiles, contexts and handles.
#include <CL/cl_icd.h>
#include <gmock/gmock.h>
#include <malloc.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "harness/simulator/testing/fixture.hpp"

namespace clvet::simulator {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class DeviceTest : public SimulatorTest {
public:
    /// Each file has a new name, since the platform loads a path only once.
    static std::string write_profile(const std::string& text) {
        static int file_count = 0;
        const std::string name = "phone" + std::to_string(file_count++) + ".toml";
        const std::filesystem::path path = std::filesystem::path(std::getenv("CLVET_CACHE_DIR")) / name;
        std::ofstream(path) << text;
        return path;
    }

    std::string get_profile_error(const std::string& profile) {
        const auto get_device = get_extension_function<GetProfileDevice>(get_profile_device_name);
        EXPECT_EQ(get_creation_error(get_device, platform, profile.c_str()), CL_INVALID_VALUE);
        return take_records().at(0).detail;
    }

    [[nodiscard]] std::string get_text(cl_device_info name) const {
        return query_string(clGetDeviceInfo, device, name);
    }
};

TEST_F(DeviceTest, PlatformHasOneGenericGpu) {
    EXPECT_EQ(query_string(clGetPlatformInfo, platform, CL_PLATFORM_NAME), "clvet simulator");
    cl_uint count = 0;
    ASSERT_EQ(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, &count), CL_SUCCESS);
    EXPECT_EQ(count, 1U);
    EXPECT_EQ(get_text(device_profile_name), "generic");
    EXPECT_THAT(get_text(CL_DEVICE_EXTENSIONS), HasSubstr(extension_name));
    EXPECT_EQ(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 0, nullptr, &count), CL_DEVICE_NOT_FOUND);
    EXPECT_EQ(count, 0U);
    EXPECT_EQ(take_records().at(0).severity, Severity::note);
}

TEST_F(DeviceTest, DispatchTableLacksOnlyDirect3d) {
    const cl_icd_dispatch* table = *reinterpret_cast<cl_icd_dispatch**>(platform);
    const auto* entries = reinterpret_cast<void* const*>(table);
    const auto* end = reinterpret_cast<void* const*>(&table->clSetContextDestructorCallback) + 1;
    constexpr int direct3d_entry_count = 16;
    EXPECT_EQ(std::count(entries, end, nullptr), direct3d_entry_count);
}

TEST_F(DeviceTest, AdrenoHasWhatHostsLookFor) {
    const std::array<cl_context_properties, 5> qualcomm_hints{0x40C2, 0x40C3, 0x40C9, 0x40CC, 0};
    EXPECT_EQ(get_creation_error(clCreateContext, qualcomm_hints.data(), 1, &device, nullptr, nullptr),
              CL_INVALID_PROPERTY);
    select_profile("adreno");
    own_object(create_object(clCreateContext, qualcomm_hints.data(), 1, &device, nullptr, nullptr), clReleaseContext);
    EXPECT_THAT(get_text(CL_DEVICE_NAME), HasSubstr("QUALCOMM Adreno"));
    EXPECT_THAT(get_text(CL_DEVICE_VERSION), testing::EndsWith("830"));
    EXPECT_THAT(get_text(CL_DRIVER_VERSION), HasSubstr("Compiler E031."));
    EXPECT_THAT(query_array<cl_uint>(clGetDeviceInfo, device, device_sub_group_sizes), ElementsAre(64, 128));
    EXPECT_EQ(query_value<cl_bitfield>(clGetDeviceInfo, device, CL_DEVICE_HALF_FP_CONFIG) & CL_FP_DENORM, 0U);
}

TEST_F(DeviceTest, OnlyIntelAnswersIntelQueries) {
    select_profile("intel");
    EXPECT_EQ(query_value<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_NUM_THREADS_PER_EU_INTEL), 8U);
    EXPECT_THAT(query_array<std::size_t>(clGetDeviceInfo, device, CL_DEVICE_SUB_GROUP_SIZES_INTEL),
                ElementsAre(8, 16, 32));
    select_profile("mali");
    for (const cl_device_info name : {CL_DEVICE_NUM_THREADS_PER_EU_INTEL, CL_DEVICE_SUB_GROUP_SIZES_INTEL}) {
        EXPECT_EQ(clGetDeviceInfo(device, name, 0, nullptr, nullptr), CL_INVALID_VALUE);
    }
}

TEST_F(DeviceTest, AllQueriesAgreeThatDoubleIsMissing) {
    select_profile("mali");
    EXPECT_THAT(get_text(CL_DEVICE_EXTENSIONS), Not(HasSubstr("cl_khr_fp64")));
    EXPECT_EQ(query_value<cl_bitfield>(clGetDeviceInfo, device, CL_DEVICE_DOUBLE_FP_CONFIG), 0U);
    EXPECT_EQ(query_value<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE), 0U);
    for (const auto& feature : query_array<cl_name_version>(clGetDeviceInfo, device, CL_DEVICE_OPENCL_C_FEATURES)) {
        EXPECT_STRNE(feature.name, "__opencl_c_fp64");
    }
}

TEST_F(DeviceTest, ProfileFileWithBomAndCrlfOverridesItsBase) {
    select_profile(
        write_profile("\xEF\xBB\xBF"
                      "base = 'adreno'\r\ndevice_name = 'Phone'\r\n[limits]\r\nlocal_mem_size = 1000\r\n"));
    EXPECT_EQ(get_text(CL_DEVICE_NAME), "Phone");
    EXPECT_EQ(get_text(CL_DEVICE_VENDOR), "QUALCOMM");
    EXPECT_EQ(query_value<cl_ulong>(clGetDeviceInfo, device, CL_DEVICE_LOCAL_MEM_SIZE), 1000U);
}

TEST_F(DeviceTest, ProfileErrorsNameFileLineAndKey) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"\nvendr = 'x'", ":2: key 'vendr' is unknown"},
        {"vendor = 3", ":1: key 'vendor' must be a string"},
        {"base = 'radeon'", ":1: key 'base' must be one of generic, adreno, mali, intel"},
        {"[limits]\nlocal_mem_size = -1", ":2: key 'limits.local_mem_size' must be at least 1, but is -1"},
        {"[limits]\nbuffer_alignment = 192", ":2: key 'limits.buffer_alignment' must be a power of two"},
        {"[limits]\nmax_work_item_sizes = [1]", ":2: key 'limits.max_work_item_sizes' must have 3 elements"},
        {"[queries]\nCL_DEVICE_VENDOR_ID = 0x100000000", ":2: key 'queries.CL_DEVICE_VENDOR_ID' must fit in 4 bytes"},
        {"sub_group_sizes = [16,\n24]", ":2: key 'sub_group_sizes[1]' must be a power of two from 4 to 128"},
        {"sub_group_sizes = []", ":1: key 'sub_group_sizes' must not be empty"},
        {"sub_group_sizes = [32]", ":1: key 'default_sub_group_size' is 16, but 'sub_group_sizes' lists 32"},
        {"extensions = ['a b']", ":1: key 'extensions[0]' must be an identifier"},
        {"\n\nvendor = ", ":3: "},
    };
    for (const auto& [text, expected] : cases) {
        const std::string path = write_profile(text);
        EXPECT_THAT(get_profile_error(path), HasSubstr(path + expected));
    }
    EXPECT_THAT(get_profile_error("radeon"), HasSubstr("unknown profile 'radeon'"));
    EXPECT_THAT(get_profile_error("missing.toml"), HasSubstr("missing.toml: No such file"));
}

TEST_F(DeviceTest, FailedCallGivesOneRecord) {
    create_buffer(4);
    EXPECT_THAT(take_records(), IsEmpty());
    EXPECT_EQ(get_creation_error(clCreateBuffer, context, 0, 0, nullptr), CL_INVALID_BUFFER_SIZE);
    const std::vector<Record> records = take_records();
    ASSERT_EQ(records.size(), 1U);
    EXPECT_EQ(records[0].severity, Severity::finding);
    EXPECT_EQ(records[0].kind, RecordKind::api_error);
    EXPECT_STREQ(records[0].function_name, "clCreateBuffer");
    EXPECT_EQ(records[0].error_code, CL_INVALID_BUFFER_SIZE);
}

TEST_F(DeviceTest, RecordsGoToStderrWithoutCallback) {
    get_extension_function<SetRecordCallback>(set_record_callback_name)(platform, nullptr, nullptr);
    testing::internal::CaptureStderr();
    clGetContextInfo(context, 1, 0, nullptr, nullptr);
    EXPECT_EQ(
        testing::internal::GetCapturedStderr(),
        "clvet simulator: error: api-error: clGetContextInfo gave CL_INVALID_VALUE: param_name 0x1 is not supported\n");
}

TEST_F(DeviceTest, ReleasedForeignAndMistypedHandlesAreErrors) {
    cl_mem released = create_object(clCreateBuffer, context, 0, 4, nullptr);
    ASSERT_EQ(clReleaseMemObject(released), CL_SUCCESS);
    create_buffer(4);
    EXPECT_EQ(clReleaseMemObject(released), CL_INVALID_MEM_OBJECT);
    int value = 0;
    for (void* handle : std::initializer_list<void*>{released, &value, queue, nullptr}) {
        EXPECT_EQ(clEnqueueReadBuffer(queue, static_cast<cl_mem>(handle), CL_TRUE, 0, 4, &value, 0, nullptr, nullptr),
                  CL_INVALID_MEM_OBJECT);
    }
    EXPECT_THAT(take_records().at(0).detail, HasSubstr("released"));
}

TEST_F(DeviceTest, ContextLivesUntilItsLastObjectIsReleased) {
    cl_context other = create_object(clCreateContext, nullptr, 1, &device, nullptr, nullptr);
    bool is_destroyed = false;
    const auto on_destruction = [](cl_context /*context*/, void* flag) { *static_cast<bool*>(flag) = true; };
    ASSERT_EQ(clSetContextDestructorCallback(other, on_destruction, &is_destroyed), CL_SUCCESS);
    cl_mem buffer = create_object(clCreateBuffer, other, 0, 4, nullptr);
    int value = 0;
    EXPECT_EQ(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, &value, 0, nullptr, nullptr), CL_INVALID_CONTEXT);
    EXPECT_EQ(clReleaseContext(other), CL_SUCCESS);
    EXPECT_EQ(clReleaseContext(other), CL_INVALID_CONTEXT);
    EXPECT_FALSE(is_destroyed);
    EXPECT_EQ(clReleaseMemObject(buffer), CL_SUCCESS);
    EXPECT_TRUE(is_destroyed);
}

TEST_F(DeviceTest, HeapStaysFlatOverManyObjects) {
    const auto measure_heap_after = [&](int object_count) {
        for (int index = 0; index < object_count; ++index) {
            cl_event event = nullptr;
            require_success(clEnqueueMarker(queue, &event));
            require_success(clReleaseEvent(event));
        }
        const auto usage = mallinfo2();
        return usage.uordblks + usage.hblkhd;
    };
    const std::size_t baseline = measure_heap_after(70'000);
    EXPECT_LE(measure_heap_after(140'000), baseline + 4096);
}

TEST_F(DeviceTest, OptionalFeaturesAreReportedAsUnsupported) {
    EXPECT_EQ(query_value<cl_bitfield>(clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES), 0U);
    EXPECT_EQ(clSVMAlloc(context, 0, 16, 0), nullptr);
    EXPECT_EQ(query_value<cl_bool>(clGetDeviceInfo, device, CL_DEVICE_PIPE_SUPPORT), cl_bool{CL_FALSE});
    EXPECT_EQ(get_creation_error(clCreatePipe, context, 0, 4, 4, nullptr), CL_INVALID_OPERATION);
    EXPECT_EQ(get_text(CL_DEVICE_IL_VERSION), "");
    EXPECT_EQ(get_creation_error(clCreateProgramWithIL, context, "il", 2), CL_INVALID_OPERATION);
    const std::array<cl_queue_properties, 3> on_device{CL_QUEUE_PROPERTIES,
                                                       CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    EXPECT_EQ(get_creation_error(clCreateCommandQueueWithProperties, context, device, on_device.data()),
              CL_INVALID_QUEUE_PROPERTIES);
}

}  // namespace
}  // namespace clvet::simulator
