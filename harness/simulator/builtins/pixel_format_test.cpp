#include "harness/simulator/builtins/pixel_format.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

namespace clvet::simulator {
namespace {

Color make_color(float red, float green, float blue, float alpha) {
    return std::bit_cast<Color>(std::array{red, green, blue, alpha});
}

std::uint32_t encode_word(cl_image_format format, const Color& color) {
    std::uint32_t word = 0;
    encode_pixel(format, color, &word);
    return word;
}

TEST(PixelFormat, DecodedColorsSurviveEncoding) {
    std::mt19937 generator(1);  // NOLINT(bugprone-random-generator-seed)
    for (const cl_image_format format : get_supported_formats(CL_MEM_OBJECT_IMAGE2D, CL_MEM_READ_ONLY)) {
        for (int repetition = 0; repetition < 100; ++repetition) {
            Color pixel;
            // The mask keeps halves finite, since encoding may change a NaN's bits.
            std::ranges::generate(pixel, [&] { return generator() & 0xFBFFFBFFU; });
            const Color color = decode_pixel(format, pixel.data());
            pixel = {};
            encode_pixel(format, color, pixel.data());
            ASSERT_EQ(decode_pixel(format, pixel.data()), color)
                << std::hex << format.image_channel_order << " " << format.image_channel_data_type;
        }
    }
}

TEST(PixelFormat, EncodingSaturatesAndRoundsToNearestEven) {
    EXPECT_EQ(encode_word({CL_RGBA, CL_UNORM_INT8}, make_color(-1, 2, NAN, 0.5F)), 0x8000FF00);
    EXPECT_EQ(encode_word({CL_RG, CL_SNORM_INT16}, make_color(-2, 2, 0, 0)), 0x7FFF8000);
    EXPECT_EQ(encode_word({CL_RG, CL_SIGNED_INT8}, std::bit_cast<Color>(std::array{-300, 300, 0, 0})), 0x7F80);
    EXPECT_EQ(encode_word({CL_R, CL_UNSIGNED_INT16}, {70000, 1, 1, 1}), 0xFFFF);
    EXPECT_EQ(encode_word({CL_R, CL_HALF_FLOAT}, make_color(2049, 0, 0, 0)), 0x6800);
}

TEST(PixelFormat, ChannelsAreStoredInTheirOrder) {
    EXPECT_EQ(encode_word({CL_BGRA, CL_UNSIGNED_INT8}, {1, 2, 3, 4}), 0x04010203);
    EXPECT_EQ(encode_word({CL_ARGB, CL_UNSIGNED_INT8}, {1, 2, 3, 4}), 0x03020104);
    EXPECT_EQ(encode_word({CL_RGB, CL_UNORM_SHORT_565}, make_color(1, 0, 0, 1)), 0xF800);
    EXPECT_EQ(encode_word({CL_RGBA, CL_UNORM_INT_101010_2}, make_color(0, 0, 1, 0)), 0xFFC);
}

TEST(PixelFormat, MissingComponentsHaveDefaults) {
    const float stored = 0.25F;
    EXPECT_EQ(decode_pixel({CL_R, CL_FLOAT}, &stored), make_color(stored, 0, 0, 1));
    EXPECT_EQ(decode_pixel({CL_A, CL_FLOAT}, &stored), make_color(0, 0, 0, stored));
    EXPECT_EQ(decode_pixel({CL_LUMINANCE, CL_FLOAT}, &stored), make_color(stored, stored, stored, 1));
    EXPECT_EQ(decode_pixel({CL_INTENSITY, CL_FLOAT}, &stored), make_color(stored, stored, stored, stored));
}

TEST(PixelFormat, InvalidFormatsDifferFromUnsupportedOnes) {
    EXPECT_FALSE(is_valid_format({CL_RGB, CL_FLOAT}));
    EXPECT_TRUE(is_valid_format({CL_Rx, CL_FLOAT}));
    EXPECT_FALSE(is_supported_format({CL_Rx, CL_FLOAT}, CL_MEM_OBJECT_IMAGE2D, CL_MEM_READ_ONLY));
    EXPECT_FALSE(is_supported_format({CL_DEPTH, CL_FLOAT}, CL_MEM_OBJECT_IMAGE3D, CL_MEM_READ_ONLY));
}

}  // namespace
}  // namespace clvet::simulator
