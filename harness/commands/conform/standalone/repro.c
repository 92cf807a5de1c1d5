/* Runs an OpenCL kernel on recorded data, and checks its outputs. See README.md.
 * Exit status: 0 correct; 1 the fault occurs; 2 the test could not run. */
#define _DEFAULT_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The images are in the order of CL_MEM_OBJECT_*. */
enum argument_kind {
    END,
    UNSET,
    SCALAR,
    LOCAL,
    NULL_POINTER,
    SAMPLER,
    BUFFER,
    IMAGE2D,
    IMAGE3D,
    IMAGE2D_ARRAY,
    IMAGE1D,
    IMAGE1D_ARRAY,
    IMAGE1D_BUFFER
};
enum element_type {
    TYPE_half,
    TYPE_float,
    TYPE_double,
    TYPE_char,
    TYPE_int,
    TYPE_uchar,
    TYPE_short,
    TYPE_ushort,
    TYPE_uint,
    TYPE_long,
    TYPE_ulong
};
enum { MAX_ARGUMENTS = 128, MAX_UNITS = 32 };
struct argument {
    const char* name;
    enum argument_kind kind;
    enum element_type type;
    size_t bytes, allocation, offset; /* A buffer or image is a view of an allocation. Views may alias. */
    int is_output;
    cl_mem_flags flags;
    size_t width, height, depth, row_pitch, slice_pitch;
    cl_uint channel_order, channel_type; /* 0 for four channels of `type`. */
    cl_uint is_normalised, addressing_mode, filter_mode;
};
struct allocation {
    size_t bytes;
    int has_uninitialised_bytes;
};
struct unit {
    const char *file, *options;
};
struct launch {
    const char* entry;
    struct unit units[MAX_UNITS];
    int rounds;
    cl_uint dimensions;
    size_t offset[3], global[3], local[3], allocation_count;
    struct allocation allocations[MAX_ARGUMENTS];
    struct argument arguments[MAX_ARGUMENTS];
};

/* THE CASE */

enum { MARGIN = 1024, GUARD = 1 << 20, REPEAT_COUNT = 10, TIMEOUT_SECONDS = 60 };
static const size_t element_size[] = {2, 4, 8, 1, 4, 1, 2, 2, 4, 8, 8};
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_device_type device_type;
static cl_int error;
static FILE* detector_log;
static int is_simulator;

#define STOP(status, ...) (printf(__VA_ARGS__), fflush(stdout), _exit(status))
#define CHECK(call) ((error = (call)) ? report_error(#call) : (void)0)
#define CREATE(object, call) ((object) = (call), error ? report_error(#call) : (void)0)

static void report_error(const char* call) {
    const int is_device_limit = error == CL_MISALIGNED_SUB_BUFFER_OFFSET || error == CL_IMAGE_FORMAT_NOT_SUPPORTED;
    STOP(is_device_limit ? 2 : 1, "%s: error %d from %s\n", is_device_limit ? "unsupported" : "FAULT", error, call);
}

static void handle_signal(int number) {
    const char* text =
        number == SIGALRM ? "FAULT: it hangs\n" : "FAULT: it crashes, or accesses memory outside a buffer\n";
    _exit(write(1, text, strlen(text)) < 0 ? 2 : 1);
}

static void install_signal_handlers(void) {
    const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGALRM};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; ++i) {
        signal(numbers[i], handle_signal);
    }
    alarm(TIMEOUT_SECONDS);
}

static char* read_file(const char* name) {
    FILE* file = fopen(name, "rb");
    const long size = file && !fseek(file, 0, SEEK_END) ? ftell(file) : -1;
    char* bytes = calloc(size + 1, 1);
    if (size < 0 || !bytes || fseek(file, 0, SEEK_SET) || fread(bytes, 1, size, file) != (size_t)size) {
        STOP(2, "cannot read %s; run this in the reproducer's directory\n", name);
    }
    fclose(file);
    return bytes;
}

/* Opens the first device whose description contains `pattern`. Returns whether it is clvet's simulator. */
static int open_device(const char* pattern) {
    cl_platform_id platforms[32];
    cl_device_id devices[32];
    cl_uint platform_count = 0, count;
    static char platform[256], version[256], name[256], all[800], extensions[1 << 16];
    clGetPlatformIDs(32, platforms, &platform_count);
    for (cl_uint p = 0; p < platform_count && p < 32; ++p) {
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 32, devices, &count)) {
            continue;
        }
        for (cl_uint d = 0; d < count && d < 32; ++d) {
            CHECK(clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof platform, platform, NULL));
            CHECK(clGetDeviceInfo(device = devices[d], CL_DRIVER_VERSION, sizeof version, version, NULL));
            CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
            snprintf(all, sizeof all, "%s %s, %s", platform, version, name);
            if (!strstr(all, pattern)) {
                continue;
            }
            printf("device: %s\n", all), fflush(stdout);
            CHECK(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof device_type, &device_type, NULL));
            CHECK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
            CREATE(context, clCreateContext(NULL, 1, &device, NULL, NULL, &error));
            CREATE(queue, clCreateCommandQueue(context, device, 0, &error));
            /* Oclgrind lists cl_khr_fp16, but computes wrong values in half. */
            if (!strstr(extensions, extension) || (strstr(extension, "fp16") && strstr(all, "Oclgrind"))) {
                STOP(2, "the device lacks %s\n", extension);
            }
            return !strcmp(platform, "clvet simulator");
        }
    }
    STOP(2, "found no such device\n");
}

static void check_build(cl_int status, cl_program program) {
    static char log[1 << 20];
    if (status) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        STOP(has_reference ? 1 : 2, "%sit does not build\n%s\n", has_reference ? "FAULT: " : "", log);
    }
}

/* `units` ends with one that has no file. */
static cl_kernel build_kernel(const struct unit* units, const char* entry) {
    static char options[1 << 16];
    cl_program programs[MAX_UNITS];
    cl_kernel kernel;
    cl_uint count = 0;
    install_signal_handlers();
    for (; units[count].file; ++count) {
        const char* text = read_file(units[count].file);
        snprintf(options, sizeof options, "%s %s", units[count].options, getenv("OPTIONS") ? getenv("OPTIONS") : "");
        CREATE(programs[count], clCreateProgramWithSource(context, 1, &text, NULL, &error));
        check_build(units[1].file ? clCompileProgram(programs[count], 1, &device, options, 0, NULL, NULL, NULL, NULL)
                                  : clBuildProgram(programs[count], 1, &device, options, NULL, NULL),
                    programs[count]);
    }
    if (count > 1) {
        CREATE(programs[0], clLinkProgram(context, 1, &device, "", count, programs, NULL, NULL, &error));
    }
    CREATE(kernel, clCreateKernel(programs[0], entry, &error));
    return kernel;
}

static void start_background_load(void) {
    static cl_command_queue background_queue;
    static cl_kernel load_kernel;
    const size_t items = 1 << 16;
    if (!background_queue) {
        cl_mem scratch;
        load_kernel = build_kernel((struct unit[]){{"busy.cl", ""}, {NULL, NULL}}, "generate_load");
        CREATE(background_queue, clCreateCommandQueue(context, device, 0, &error));
        CREATE(scratch, clCreateBuffer(context, CL_MEM_READ_WRITE, items * 4, NULL, &error));
        CHECK(clSetKernelArg(load_kernel, 0, sizeof scratch, &scratch));
    }
    CHECK(clEnqueueNDRangeKernel(background_queue, load_kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    CHECK(clFlush(background_queue));
}

static double decode_half(cl_ushort bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double finite = (exponent ? (1024.0 + fraction) * (1 << exponent) / 2 : fraction) / 16777216;
    return (bits >> 15 ? -1 : 1) * (exponent < 31 ? finite : fraction ? NAN : INFINITY);
}

static double read_element(const char* bytes, enum element_type type) {
    union {
        cl_ushort half;
        float f;
        double d;
        cl_long integer;
    } u;
    memset(&u, 0, sizeof u);
    memcpy(&u, bytes, element_size[type]);
    if (type <= TYPE_double) {
        return type == TYPE_half ? decode_half(u.half) : type == TYPE_float ? (double)u.f : u.d;
    }
    const int unused_bits = 64 - 8 * (int)element_size[type];
    const cl_ulong bits = (cl_ulong)u.integer;
    const int is_unsigned = type == TYPE_uchar || type == TYPE_ushort || type == TYPE_uint || type == TYPE_ulong;
    return is_unsigned ? (double)bits : (double)((cl_long)(bits << unused_bits) >> unused_bits);
}

/* An allocation between margins. On a CPU device, one of its ends is adjacent to protected pages. */
struct guarded_memory {
    const char *recorded, *mask; /* The bytes before the launch, and which of them are uninitialised. */
    char *pages, *start, *guard;
    size_t bytes, size, margin; /* `margin` is the part of each margin that `parent` includes. */
    const struct argument* first_view;
    cl_mem parent; /* A buffer, or an image that has no other view. */
    int is_image;
};

static int is_same_view(const struct argument* a, const struct argument* b) {
    return a->kind == b->kind && a->allocation == b->allocation && a->offset == b->offset && a->bytes == b->bytes &&
           a->width == b->width && a->channel_order == b->channel_order && a->channel_type == b->channel_type;
}

static int has_slices(const struct argument* a) {
    return a->kind == IMAGE3D || a->kind == IMAGE1D_ARRAY || a->kind == IMAGE2D_ARRAY;
}

/* The image has a copy of `pixels`, or the storage of `buffer`, or else no content. */
static cl_mem create_image(const struct argument* a, char* pixels, cl_mem buffer) {
    const cl_uint type = a->type == TYPE_half ? CL_HALF_FLOAT : a->type == TYPE_float ? CL_FLOAT : CL_SIGNED_INT32;
    const cl_image_format format = {a->channel_order ? a->channel_order : CL_RGBA,
                                    a->channel_order ? a->channel_type : type};
    const int has_pitches = pixels || (buffer && a->kind == IMAGE2D);
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D + (a->kind - IMAGE2D),
                           .image_width = a->width,
                           .image_height = a->height,
                           .image_depth = a->depth,
                           .image_array_size = a->depth,
                           .image_row_pitch = has_pitches ? a->row_pitch : 0,
                           .image_slice_pitch = has_pitches && has_slices(a) ? a->slice_pitch : 0};
    cl_mem image;
    shape.buffer = buffer;
    CREATE(image,
           clCreateImage(context, a->flags | (pixels ? CL_MEM_COPY_HOST_PTR : 0), &format, &shape, pixels, &error));
    return image;
}

/* Only the simulator knows which bytes are uninitialised. */
static int is_initialised(const struct guarded_memory* m, long offset) {
    return !is_simulator || !m->mask || offset < 0 || offset >= (long)m->bytes || !m->mask[offset];
}

static void write_initialised_pixels(const struct guarded_memory* m) {
    const struct argument* a = m->first_view;
    const size_t extent[3] = {1, 1, 1};
    size_t pixel_size;
    CHECK(clGetImageInfo(m->parent, CL_IMAGE_ELEMENT_SIZE, sizeof pixel_size, &pixel_size, NULL));
    for (size_t i = 0; i < a->width * a->height * a->depth; ++i) {
        const size_t x = i % a->width, y = i / a->width % a->height, z = i / a->width / a->height;
        const size_t origin[3] = {x, a->kind == IMAGE1D_ARRAY ? z : y, a->kind == IMAGE1D_ARRAY ? 0 : z};
        const size_t offset = x * pixel_size + y * a->row_pitch + z * a->slice_pitch;
        if (is_initialised(m, (long)offset)) {
            CHECK(
                clEnqueueWriteImage(queue, m->parent, CL_TRUE, origin, extent, 0, 0, m->start + offset, 0, NULL, NULL));
        }
    }
}

static void write_initialised_bytes(const struct guarded_memory* m) {
    const long margin = (long)m->margin, limit = (long)m->bytes + margin;
    for (long begin = -margin, end = begin; begin < limit; begin = ++end) {
        while (end < limit && is_initialised(m, end)) {
            ++end;
        }
        if (end > begin) {
            CHECK(clEnqueueWriteBuffer(queue, m->parent, CL_TRUE, begin + margin, end - begin, m->start + begin, 0,
                                       NULL, NULL));
        }
    }
}

static void upload_allocation(struct guarded_memory* m, const struct argument* arguments, size_t index) {
    const size_t padded = (m->bytes + 127) / 128 * 128, edge = GUARD + (padded + 65535) / 65536 * 65536;
    int has_buffer_view = 0, has_one_view = 1;
    for (const struct argument* a = arguments; a->kind != END; ++a) {
        if (a->kind >= BUFFER && a->allocation == index) {
            m->first_view = m->first_view ? m->first_view : a;
            has_buffer_view |= a->kind == BUFFER;
            has_one_view &= is_same_view(a, m->first_view);
        }
    }
    m->pages = mmap(NULL, m->size = edge + GUARD, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (m->pages == MAP_FAILED) {
        STOP(2, "out of memory\n");
    }
    m->start = m->pages + (guard_front ? GUARD : edge - padded);
    m->guard = m->pages + (guard_front ? 0 : edge);
    memcpy(m->start - MARGIN, m->recorded - MARGIN, m->bytes + 2 * MARGIN);
    m->is_image = has_one_view && !has_buffer_view && m->first_view->kind != IMAGE1D_BUFFER;
    if (m->is_image) {
        m->parent = create_image(m->first_view, is_simulator && m->mask ? NULL : m->start, NULL);
        if (is_simulator && m->mask) {
            write_initialised_pixels(m);
        }
    } else if (has_buffer_view && (device_type & CL_DEVICE_TYPE_CPU)) {
        CREATE(m->parent, clCreateBuffer(context, CL_MEM_USE_HOST_PTR, m->bytes, m->start, &error));
        if (mprotect(m->guard, GUARD, PROT_NONE)) {
            STOP(2, "cannot protect pages\n");
        }
    } else {
        m->margin = has_buffer_view ? MARGIN : 0;
        CREATE(m->parent, clCreateBuffer(context, 0, m->bytes + 2 * m->margin, NULL, &error));
        write_initialised_bytes(m);
    }
}

/* The caller releases the result. */
static cl_mem create_view(const struct guarded_memory* m, const struct argument* a) {
    const cl_buffer_region region = {m->margin + a->offset, a->bytes};
    cl_mem buffer = m->parent;
    if (m->is_image || (m->margin == 0 && a->bytes == m->bytes)) {
        CHECK(clRetainMemObject(buffer));
    } else {
        CREATE(buffer, clCreateSubBuffer(m->parent, a->flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &error));
    }
    if (m->is_image || a->kind == BUFFER) {
        return buffer;
    }
    const cl_mem image = create_image(a, NULL, buffer);
    CHECK(clReleaseMemObject(buffer));
    return image;
}

static void download_allocation(const struct guarded_memory* m) {
    const struct argument* a = m->first_view;
    const size_t origin[3] = {0}, layers = has_slices(a) ? a->depth : 1;
    const size_t extent[3] = {a->width, a->kind == IMAGE1D_ARRAY ? layers : a->height,
                              a->kind == IMAGE1D_ARRAY ? 1 : layers};
    if (mprotect(m->guard, GUARD, PROT_READ | PROT_WRITE)) {
        STOP(2, "cannot unprotect pages\n");
    }
    if (m->is_image) {
        CHECK(clEnqueueReadImage(queue, m->parent, CL_TRUE, origin, extent, a->row_pitch,
                                 has_slices(a) ? a->slice_pitch : 0, m->start, 0, NULL, NULL));
    } else {
        CHECK(clEnqueueReadBuffer(queue, m->parent, CL_TRUE, 0, m->bytes + 2 * m->margin, m->start - m->margin, 0, NULL,
                                  NULL));
    }
}

static void require_unchanged(const struct guarded_memory* m, const struct argument* a, long index) {
    const long size = (long)element_size[a->type], offset = (long)a->offset + index * size;
    if (is_initialised(m, offset) && memcmp(m->start + offset, m->recorded + offset, size)) {
        STOP(1, "FAULT: %s[%ld] must not be written, and is now %g\n", a->name, index,
             read_element(m->start + offset, a->type));
    }
}

/* Returns the data that follows this output's expected values. */
static const char* check_output(const struct guarded_memory* m, const struct argument* a, const char* data) {
    const size_t size = element_size[a->type];
    for (size_t i = 0; i < a->bytes / size; ++i) {
        /* The value, its error bound and its type. The bound is -1 if the element must not change, and -0 if the sign
         * of zero matters. In a buffer of blocks, the first byte of each field has the field's type. */
        double expected[3];
        memcpy(expected, data, sizeof expected);
        data += sizeof expected;
        const double actual = read_element(m->start + a->offset + i * size, (enum element_type)expected[2]);
        const int is_equal = actual == expected[0] || (isnan(actual) && isnan(expected[0]));
        const int has_wrong_sign = signbit(expected[1]) && !signbit(actual);
        if (expected[1] < 0) {
            require_unchanged(m, a, (long)i);
        } else if (has_wrong_sign ||
                   (!is_equal && !isinf(expected[1]) && !(fabs(actual - expected[0]) <= expected[1]))) {
            STOP(1, "FAULT: %s[%zu] is %.17g, expected %.17g within %g\n", a->name, i, actual, expected[0],
                 expected[1]);
        }
    }
    return data;
}

/* Checks the outputs, and that nothing else has changed. Returns the data that follows. */
static const char* check_memory(const struct launch* l, const struct guarded_memory* memory, const char* data) {
    for (const struct argument* a = l->arguments; a->kind != END; ++a) {
        data = a->is_output && has_reference ? check_output(&memory[a->allocation], a, data) : data;
    }
    for (const struct argument* a = l->arguments; a->kind != END; ++a) {
        if (a->is_output) {
            memcpy(memory[a->allocation].start + a->offset, memory[a->allocation].recorded + a->offset, a->bytes);
        }
    }
    for (const struct guarded_memory* m = memory; m < memory + l->allocation_count; ++m) {
        const long size = (long)element_size[m->first_view->type], offset = (long)m->first_view->offset;
        for (long i = -(MARGIN + offset) / size; i < ((long)m->bytes + MARGIN - offset) / size; ++i) {
            require_unchanged(m, m->first_view, i);
        }
    }
    return data;
}

static void check_detector_log(void) {
    char text[1024] = {0};
    clearerr(detector_log);
    while (is_simulator ? fgets(text, sizeof text, detector_log) != NULL
                        : fread(text, 1, sizeof text - 1, detector_log) > 0) {
        if (!is_simulator || strstr(text, "clvet simulator: error: ")) {
            STOP(1, "FAULT: %s\n", text);
        }
    }
}

/* Stores each memory object in `objects`. Returns the data that follows the scalars. */
static const char* set_arguments(const struct launch* l, cl_kernel kernel, const struct guarded_memory* memory,
                                 cl_mem* objects, const char* data) {
    for (cl_uint i = 0; l->arguments[i].kind != END; ++i) {
        const struct argument* a = &l->arguments[i];
        if (a->kind == SCALAR || a->kind == LOCAL) {
            CHECK(clSetKernelArg(kernel, i, a->bytes, a->kind == SCALAR ? data : NULL));
            data += a->kind == SCALAR ? a->bytes : 0;
        } else if (a->kind == SAMPLER) {
            cl_sampler sampler;
            CREATE(sampler, clCreateSampler(context, a->is_normalised, a->addressing_mode, a->filter_mode, &error));
            CHECK(clSetKernelArg(kernel, i, sizeof sampler, &sampler));
        } else if (a->kind != UNSET) {
            cl_uint first = 0; /* Kernels compare pointers, so equal views are one object. */
            while (!is_same_view(a, &l->arguments[first])) {
                ++first;
            }
            objects[i] = first == i && a->kind >= BUFFER ? create_view(&memory[a->allocation], a) : NULL;
            CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &objects[first]));
        }
    }
    return data;
}

/* Returns the data that follows this round's. */
static const char* run_launch(const struct launch* l, cl_kernel kernel, const char* data) {
    struct guarded_memory memory[MAX_ARGUMENTS] = {{0}};
    cl_mem objects[MAX_ARGUMENTS] = {0};
    for (size_t i = 0; i < l->allocation_count; ++i) {
        memory[i].bytes = l->allocations[i].bytes;
        memory[i].recorded = data + MARGIN;
        data += memory[i].bytes + 2 * MARGIN;
        memory[i].mask = l->allocations[i].has_uninitialised_bytes ? data : NULL;
        data += memory[i].mask ? memory[i].bytes : 0;
        upload_allocation(&memory[i], l->arguments, i);
    }
    data = set_arguments(l, kernel, memory, objects, data);
    if (busy_queue) {
        start_background_load();
    }
    install_signal_handlers();
    CHECK(clEnqueueNDRangeKernel(queue, kernel, l->dimensions, l->offset, l->global, *l->local ? l->local : NULL, 0,
                                 NULL, NULL));
    CHECK(clFinish(queue));
    check_detector_log();
    for (size_t i = 0; i < l->allocation_count; ++i) {
        download_allocation(&memory[i]);
    }
    data = check_memory(l, memory, data);
    for (size_t i = 0; i < MAX_ARGUMENTS; ++i) {
        if (objects[i]) {
            CHECK(clReleaseMemObject(objects[i]));
        }
    }
    for (size_t i = 0; i < l->allocation_count; ++i) {
        CHECK(clReleaseMemObject(memory[i].parent));
        munmap(memory[i].pages, memory[i].size);
    }
    return data;
}

int main(int argc, char** argv) {
    /* Oclgrind and clvet's simulator report races and out-of-bounds accesses only in their logs. */
    detector_log = tmpfile();
    char log_path[32], size_text[16];
    if (!detector_log) {
        STOP(2, "cannot create a temporary file\n");
    }
    snprintf(log_path, sizeof log_path, "/dev/fd/%d", fileno(detector_log));
    setenv("OCLGRIND_LOG", log_path, 1), setenv("OCLGRIND_DATA_RACES", "1", 1);
    if (*profile) {
        setenv("CLVET_SIMULATOR_PROFILE", profile, 0);
    }
    if (sub_group_size) {
        snprintf(size_text, sizeof size_text, "%d", sub_group_size);
        setenv("CLVET_SIMULATOR_SUB_GROUP_SIZE", size_text, 0);
    }
    const char* data = read_file("data.bin");
    is_simulator = open_device(argc > 1 ? argv[1] : "");
    if (is_simulator && (!freopen(log_path, "a", stderr) || setvbuf(stderr, NULL, _IONBF, 0))) {
        STOP(2, "cannot redirect standard error\n");
    }
    for (const struct launch* l = launches; l < launches + sizeof launches / sizeof *launches; ++l) {
        const cl_kernel kernel = build_kernel(l->units, l->entry);
        const char* first = data;
        for (int round = 0; round < REPEAT_COUNT * l->rounds; ++round) {
            data = run_launch(l, kernel, round % l->rounds ? data : first);
            check_detector_log();
        }
    }
    STOP(0, "%s\n", has_reference ? "correct" : "no fault seen");
}
