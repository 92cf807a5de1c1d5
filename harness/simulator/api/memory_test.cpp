// Buffers, images and the commands on them.
#include <gmock/gmock.h>

#include <numeric>
#include <random>
#include <set>

#include "harness/simulator/testing/fixture.hpp"

namespace clvet::simulator {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;
using Triple = std::array<std::size_t, 3>;

constexpr cl_image_format integer_format{CL_R, CL_SIGNED_INT32};
constexpr Triple zeros{};

std::vector<int> make_sequence(std::size_t count) {
    std::vector<int> values(count);
    std::ranges::iota(values, 0);
    return values;
}

cl_image_desc describe_image(cl_mem_object_type type, std::size_t width, std::size_t height = 0,
                             std::size_t slice_count = 0, cl_mem parent = nullptr) {
    return {type, width, height, slice_count, slice_count, 0, 0, 0, 0, {parent}};
}

class MemoryTest : public SimulatorTest {
public:
    std::vector<int> read_image(cl_mem image, const Triple& origin, const Triple& size) const {
        std::vector<int> pixels(size[0] * size[1] * size[2]);
        require_success(clEnqueueReadImage(queue, image, CL_TRUE, origin.data(), size.data(), 0, 0, pixels.data(), 0,
                                           nullptr, nullptr));
        return pixels;
    }

    [[nodiscard]] cl_int get_image_error(const cl_image_desc& descriptor, cl_mem_flags flags = 0) const {
        return get_creation_error(clCreateImage, context, flags, &integer_format, &descriptor, nullptr);
    }
};

TEST_F(MemoryTest, BufferCreationValidatesFlags) {
    int value = 0;
    const auto get_error = [&](cl_mem_flags flags, void* pointer) {
        return get_creation_error(clCreateBuffer, context, flags, 4, pointer);
    };
    EXPECT_EQ(get_error(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, nullptr), CL_INVALID_VALUE);
    EXPECT_EQ(get_error(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, &value), CL_INVALID_VALUE);
    EXPECT_EQ(get_error(CL_MEM_COPY_HOST_PTR, nullptr), CL_INVALID_HOST_PTR);
    EXPECT_EQ(get_error(0, &value), CL_INVALID_HOST_PTR);
    EXPECT_EQ(clEnqueueReadBuffer(queue, create_buffer(4, CL_MEM_HOST_WRITE_ONLY), CL_TRUE, 0, 4, &value, 0, nullptr,
                                  nullptr),
              CL_INVALID_OPERATION);
}

TEST_F(MemoryTest, SubBufferSharesStorageAndInheritsFlags) {
    std::vector<int> values = make_sequence(64);
    cl_mem parent = create_buffer(256, CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY, values.data());
    cl_mem child = create_sub_buffer(parent, 128, 12);
    const int pattern = -1;
    ASSERT_EQ(clEnqueueFillBuffer(queue, child, &pattern, 4, 4, 8, 0, nullptr, nullptr), CL_SUCCESS);
    EXPECT_THAT(std::span(values).subspan(32, 4), ElementsAre(32, -1, -1, 35));
    EXPECT_EQ(query_value<cl_mem_flags>(clGetMemObjectInfo, child, CL_MEM_FLAGS),
              cl_mem_flags{CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY});
    EXPECT_EQ(query_value<void*>(clGetMemObjectInfo, child, CL_MEM_HOST_PTR), &values[32]);

    const auto get_error = [](cl_mem buffer, cl_mem_flags flags, cl_buffer_region region) {
        return get_creation_error(clCreateSubBuffer, buffer, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
    };
    EXPECT_EQ(get_error(parent, 0, {64, 4}), CL_MISALIGNED_SUB_BUFFER_OFFSET);
    EXPECT_EQ(get_error(parent, 0, {128, 129}), CL_INVALID_VALUE);
    EXPECT_EQ(get_error(parent, CL_MEM_READ_WRITE, {0, 4}), CL_INVALID_VALUE);
    EXPECT_EQ(get_error(child, 0, {0, 4}), CL_INVALID_MEM_OBJECT);
    EXPECT_EQ(clEnqueueCopyBuffer(queue, parent, child, 124, 0, 8, 0, nullptr, nullptr), CL_MEM_COPY_OVERLAP);
}

TEST_F(MemoryTest, OverflowingRangesAreOutOfBounds) {
    cl_mem buffer = create_buffer(64);
    int value = 0;
    EXPECT_EQ(clEnqueueReadBuffer(queue, buffer, CL_TRUE, SIZE_MAX, 4, &value, 0, nullptr, nullptr), CL_INVALID_VALUE);
    const Triple origin{0, 1UZ << 62U, 0};
    const Triple size{4, 1, 1};
    EXPECT_EQ(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin.data(), zeros.data(), size.data(), 4, 0, 0, 0,
                                      &value, 0, nullptr, nullptr),
              CL_INVALID_VALUE);
}

TEST_F(MemoryTest, RectangularCopiesAgreeWithBytewiseModel) {
    constexpr std::size_t row_pitch = 5;
    constexpr std::size_t slice_pitch = 20;
    std::seed_seq seed{1};
    std::mt19937 generator(seed);
    const auto draw_triple = [&](std::size_t minimum) {
        return Triple{minimum + (generator() % 3), minimum + (generator() % 3), minimum + (generator() % 2)};
    };
    std::vector<std::uint8_t> model(64);
    std::ranges::iota(model, std::uint8_t{0});
    std::set<cl_int> codes;
    for (int iteration = 0; iteration < 500; ++iteration) {
        const Triple size = draw_triple(1);
        const auto list_offsets = [&](const Triple& origin) {
            std::vector<std::size_t> offsets(size[0] * size[1] * size[2]);
            for (std::size_t index = 0; index < offsets.size(); ++index) {
                offsets[index] = origin[0] + (index % size[0]) +
                                 ((origin[1] + (index / size[0] % size[1])) * row_pitch) +
                                 ((origin[2] + (index / size[0] / size[1])) * slice_pitch);
            }
            return offsets;
        };
        const Triple source_origin = draw_triple(0);
        const Triple target_origin = draw_triple(0);
        const auto sources = list_offsets(source_origin);
        const auto targets = list_offsets(target_origin);
        cl_int expected_code =
            std::ranges::find_first_of(sources, targets) != sources.end() ? CL_MEM_COPY_OVERLAP : CL_SUCCESS;
        if (std::max(sources.back(), targets.back()) >= model.size()) {
            expected_code = CL_INVALID_VALUE;
        }
        std::vector<std::uint8_t> expected = model;
        for (std::size_t index = 0; expected_code == CL_SUCCESS && index < sources.size(); ++index) {
            expected[targets[index]] = model[sources[index]];
        }
        cl_mem buffer = create_buffer(model);
        ASSERT_EQ(
            clEnqueueCopyBufferRect(queue, buffer, buffer, source_origin.data(), target_origin.data(), size.data(),
                                    row_pitch, slice_pitch, row_pitch, slice_pitch, 0, nullptr, nullptr),
            expected_code);
        ASSERT_EQ(read_buffer<std::uint8_t>(buffer), expected);
        codes.insert(expected_code);
    }
    EXPECT_EQ(codes.size(), 3U);
}

TEST_F(MemoryTest, MappingsAreCountedAndMayNotOverlapForWriting) {
    cl_mem buffer = create_buffer(make_sequence(4));
    auto* mapped = static_cast<int*>(
        create_object(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_WRITE, 4, 8, 0, nullptr, nullptr));
    mapped[1] = 9;
    EXPECT_EQ(get_creation_error(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_WRITE, 8, 8, 0, nullptr, nullptr),
              CL_INVALID_OPERATION);
    EXPECT_EQ(query_value<cl_uint>(clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 1U);
    EXPECT_EQ(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr), CL_SUCCESS);
    EXPECT_EQ(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr), CL_INVALID_VALUE);
    EXPECT_THAT(read_buffer<int>(buffer), ElementsAre(0, 1, 9, 3));
}

TEST_F(MemoryTest, EachImageTypeAddressesItsPixels) {
    const std::vector<int> pixels = make_sequence(24);
    const auto read_from = [&](cl_mem_object_type type, const Triple& origin, const Triple& size) {
        return read_image(create_image(integer_format, describe_image(type, 4, 3, 2), pixels.data()), origin, size);
    };
    EXPECT_THAT(read_from(CL_MEM_OBJECT_IMAGE1D, {1, 0, 0}, {2, 1, 1}), ElementsAre(1, 2));
    EXPECT_THAT(read_from(CL_MEM_OBJECT_IMAGE1D_ARRAY, {3, 0, 0}, {1, 2, 1}), ElementsAre(3, 7));
    EXPECT_THAT(read_from(CL_MEM_OBJECT_IMAGE2D, {1, 1, 0}, {2, 2, 1}), ElementsAre(5, 6, 9, 10));
    EXPECT_THAT(read_from(CL_MEM_OBJECT_IMAGE2D_ARRAY, {0, 2, 0}, {1, 1, 2}), ElementsAre(8, 20));
    EXPECT_THAT(read_from(CL_MEM_OBJECT_IMAGE3D, {3, 1, 1}, {1, 2, 1}), ElementsAre(19, 23));
}

TEST_F(MemoryTest, CopiesPairLayersOfAnArrayWithRows) {
    cl_mem array =
        create_image(integer_format, describe_image(CL_MEM_OBJECT_IMAGE1D_ARRAY, 2, 0, 3), make_sequence(6).data());
    cl_mem image = create_image(integer_format, describe_image(CL_MEM_OBJECT_IMAGE2D, 3, 2));
    const std::array color{7, 0, 0, 0};
    const Triple whole{3, 2, 1};
    const Triple origin{0, 1, 0};
    const Triple size{2, 2, 1};
    ASSERT_EQ(clEnqueueFillImage(queue, image, color.data(), zeros.data(), whole.data(), 0, nullptr, nullptr),
              CL_SUCCESS);
    ASSERT_EQ(clEnqueueCopyImage(queue, array, image, origin.data(), zeros.data(), size.data(), 0, nullptr, nullptr),
              CL_SUCCESS);
    cl_mem buffer = create_buffer(24);
    ASSERT_EQ(clEnqueueCopyImageToBuffer(queue, image, buffer, zeros.data(), whole.data(), 0, 0, nullptr, nullptr),
              CL_SUCCESS);
    EXPECT_THAT(read_buffer<int>(buffer), ElementsAre(2, 3, 7, 4, 5, 7));
    EXPECT_EQ(clEnqueueCopyImage(queue, array, image, zeros.data(), origin.data(), size.data(), 0, nullptr, nullptr),
              CL_INVALID_VALUE);
}

TEST_F(MemoryTest, ImagesViewSubBuffers) {
    cl_mem child = create_sub_buffer(create_buffer(make_sequence(64)), 128, 32);
    cl_mem line = create_image(integer_format, describe_image(CL_MEM_OBJECT_IMAGE1D_BUFFER, 8, 0, 0, child));
    EXPECT_THAT(read_image(line, {6, 0, 0}, {2, 1, 1}), ElementsAre(38, 39));
    cl_image_desc descriptor = describe_image(CL_MEM_OBJECT_IMAGE2D, 3, 2, 0, child);
    descriptor.image_row_pitch = 16;
    EXPECT_THAT(read_image(create_image(integer_format, descriptor), zeros, {3, 2, 1}),
                ElementsAre(32, 33, 34, 36, 37, 38));
    EXPECT_EQ(get_image_error(describe_image(CL_MEM_OBJECT_IMAGE1D_BUFFER, 9, 0, 0, child)), CL_INVALID_IMAGE_SIZE);
}

TEST_F(MemoryTest, ImageCreationEnforcesTheProfile) {
    select_profile("adreno");
    cl_mem buffer = create_buffer(4096);
    EXPECT_EQ(get_image_error(describe_image(CL_MEM_OBJECT_IMAGE2D, 16385, 1)), CL_INVALID_IMAGE_SIZE);
    EXPECT_EQ(get_image_error(describe_image(CL_MEM_OBJECT_IMAGE2D, 32, 2, 0, buffer)),
              CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    EXPECT_EQ(get_image_error(describe_image(CL_MEM_OBJECT_IMAGE1D_BUFFER, 4)), CL_INVALID_IMAGE_DESCRIPTOR);
    EXPECT_EQ(get_image_error(describe_image(CL_MEM_OBJECT_IMAGE3D, 4, 4, 4, buffer)), CL_INVALID_IMAGE_DESCRIPTOR);
    create_image(integer_format, describe_image(CL_MEM_OBJECT_IMAGE2D, 64, 2, 0, buffer));
}

TEST_F(MemoryTest, MappedImageKeepsTheHostsPitch) {
    std::vector<int> pixels = make_sequence(12);
    cl_mem image = own_object(
        create_object(clCreateImage2D, context, CL_MEM_USE_HOST_PTR, &integer_format, 3, 3, 16, pixels.data()),
        clReleaseMemObject);
    const Triple origin{1, 2, 0};
    const Triple size{2, 1, 1};
    std::size_t row_pitch = 0;
    EXPECT_EQ(create_object(clEnqueueMapImage, queue, image, CL_TRUE, CL_MAP_READ, origin.data(), size.data(),
                            &row_pitch, nullptr, 0, nullptr, nullptr),
              &pixels[9]);
    EXPECT_EQ(row_pitch, 16U);
}

TEST_F(MemoryTest, SamplerKeepsItsProperties) {
    std::array<cl_sampler_properties, 3> properties{CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
    cl_sampler sampler =
        own_object(create_object(clCreateSamplerWithProperties, context, properties.data()), clReleaseSampler);
    EXPECT_THAT(query_array<cl_sampler_properties>(clGetSamplerInfo, sampler, CL_SAMPLER_PROPERTIES),
                ElementsAreArray(properties));
    EXPECT_EQ(query_value<cl_uint>(clGetSamplerInfo, sampler, CL_SAMPLER_ADDRESSING_MODE), cl_uint{CL_ADDRESS_CLAMP});
    properties[1] = CL_ADDRESS_CLAMP;
    EXPECT_EQ(get_creation_error(clCreateSamplerWithProperties, context, properties.data()), CL_INVALID_VALUE);
}

}  // namespace
}  // namespace clvet::simulator
