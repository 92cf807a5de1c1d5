// Image functions, with gentype as the color. Native helpers do the work; see image.cpp.
#if WIDTH == 4 && (IS(float) || IS(half) || IS(int) || IS(uint))

#if IS(float)
uint4 __clvet_native_read_image(ulong image, uint color_type, int x, int y, int z);
uint4 __clvet_native_sample_image_int(ulong image, uint color_type, ulong sampler, int x, int y, int z);
uint4 __clvet_native_sample_image_float(ulong image, uint color_type, ulong sampler, float x, float y, float z);
void __clvet_native_write_image(ulong image, uint color_type, int x, int y, int z, uint4 color);
int __clvet_native_query_image(ulong image, uint property);
#endif

// The arguments x, y and z of a helper, from a coordinate with this number of components. An array has its layer last.
#define COORDINATES_1(c) c, 0, 0
#define COORDINATES_2(c) c.x, c.y, 0
#define COORDINATES_4(c) c.x, c.y, c.z
#define COORDINATE_TYPE_1(scalar) scalar
#define COORDINATE_TYPE_2(scalar) scalar##2
#define COORDINATE_TYPE_4(scalar) scalar##4

#define COLOR_TYPE JOIN(CLVET_COLOR_, SCALAR)
#define SUFFIX_float f
#define SUFFIX_half h
#define SUFFIX_int i
#define SUFFIX_uint ui
#define READ_IMAGE JOIN(read_image, JOIN(SUFFIX_, SCALAR))
#define WRITE_IMAGE JOIN(write_image, JOIN(SUFFIX_, SCALAR))

#undef UNPACK
#if IS(half)
#define UNPACK(bits) AS(half4, (bits).lo)
INTERNAL uint4 pack(half4 color) { return (uint4)(AS(uint2, color), 0, 0); }
#else
#define UNPACK(bits) AS(gentype, bits)
INTERNAL uint4 pack(gentype color) { return AS(uint4, color); }
#endif

// A depth image has a scalar color: `components` is then .x, and otherwise empty.
#define DEFINE_READ(access, image_type, size, color, components)                                                  \
    BUILTIN color READ_IMAGE(access image_type image, COORDINATE_TYPE_##size(int) c) {                            \
        return UNPACK(__clvet_native_read_image(AS_HANDLE(image), COLOR_TYPE, COORDINATES_##size(c))) components; \
    }
#define DEFINE_SAMPLE(scalar, image_type, size, color, components)                                                   \
    BUILTIN color READ_IMAGE(read_only image_type image, sampler_t sampler, COORDINATE_TYPE_##size(scalar) c) {      \
        return UNPACK(__clvet_native_sample_image_##scalar(AS_HANDLE(image), COLOR_TYPE, AS_HANDLE(sampler),         \
                                                           COORDINATES_##size(c))) components;                       \
    }
#define DEFINE_WRITE(access, image_type, size, color, components)                                             \
    BUILTIN void WRITE_IMAGE(access image_type image, COORDINATE_TYPE_##size(int) c, color value) {           \
        __clvet_native_write_image(AS_HANDLE(image), COLOR_TYPE, COORDINATES_##size(c), pack((gentype)value)); \
    }
#define DEFINE_UNSAMPLED(...)             \
    DEFINE_READ(read_only, __VA_ARGS__)   \
    DEFINE_READ(read_write, __VA_ARGS__)  \
    DEFINE_WRITE(write_only, __VA_ARGS__) \
    DEFINE_WRITE(read_write, __VA_ARGS__)
#define DEFINE_ACCESSES(...) \
    DEFINE_UNSAMPLED(__VA_ARGS__) DEFINE_SAMPLE(int, __VA_ARGS__) DEFINE_SAMPLE(float, __VA_ARGS__)

DEFINE_UNSAMPLED(image1d_buffer_t, 1, gentype, )
DEFINE_ACCESSES(image1d_t, 1, gentype, )
DEFINE_ACCESSES(image1d_array_t, 2, gentype, )
DEFINE_ACCESSES(image2d_t, 2, gentype, )
DEFINE_ACCESSES(image2d_array_t, 4, gentype, )
DEFINE_ACCESSES(image3d_t, 4, gentype, )

#if IS(float)
DEFINE_ACCESSES(image2d_depth_t, 2, float, .x)
DEFINE_ACCESSES(image2d_array_depth_t, 4, float, .x)

#define QUERY(property) __clvet_native_query_image(AS_HANDLE(image), CLVET_IMAGE_##property)
#define DEFINE_QUERY_AS(image_type, result, name, expression)                          \
    BUILTIN result get_image_##name(read_only image_type image) { return expression; }  \
    BUILTIN result get_image_##name(write_only image_type image) { return expression; } \
    BUILTIN result get_image_##name(read_write image_type image) { return expression; }
#define DEFINE_QUERY(image_type, result, property) DEFINE_QUERY_AS(image_type, result, property, QUERY(property))
#define DEFINE_QUERIES_1D(image_type)                \
    DEFINE_QUERY(image_type, int, width)             \
    DEFINE_QUERY(image_type, int, channel_data_type) \
    DEFINE_QUERY(image_type, int, channel_order)
#define DEFINE_QUERIES_2D(image_type)     \
    DEFINE_QUERIES_1D(image_type)         \
    DEFINE_QUERY(image_type, int, height) \
    DEFINE_QUERY_AS(image_type, int2, dim, ((int2)(QUERY(width), QUERY(height))))

DEFINE_QUERIES_1D(image1d_t)
DEFINE_QUERIES_1D(image1d_buffer_t)
DEFINE_QUERIES_1D(image1d_array_t)
DEFINE_QUERIES_2D(image2d_t)
DEFINE_QUERIES_2D(image2d_depth_t)
DEFINE_QUERIES_2D(image2d_array_t)
DEFINE_QUERIES_2D(image2d_array_depth_t)
DEFINE_QUERY(image1d_array_t, size_t, array_size)
DEFINE_QUERY(image2d_array_t, size_t, array_size)
DEFINE_QUERY(image2d_array_depth_t, size_t, array_size)
DEFINE_QUERIES_1D(image3d_t)
DEFINE_QUERY(image3d_t, int, height)
DEFINE_QUERY(image3d_t, int, depth)
DEFINE_QUERY_AS(image3d_t, int4, dim, ((int4)(QUERY(width), QUERY(height), QUERY(depth), 0)))
#endif

#endif
