"""The nouns that stand on the nodes of a graph whose nodes have no usable names."""

# The first 16 are the published grid's (arXiv 2501.00070), row by row. The first 1510 are one
# token after a space for both SmolLM2 and GPT-2. Neighbours in the list are unrelated in meaning.
_TEXT = """
apple bird car egg house milk plane opera box sand sun mango rock math code phone table chair door
window river tree book lamp bread horse cloud train shoe garden clock fish paper road stone music
glass moon boat coat bridge flower key island coffee wheel letter snow tower dog ring forest cup
shirt mountain pen rain bed market leaf ship salt drum castle hat ocean knife star farm bottle
camera rope cat school sugar wall lake engine cake bag desert piano roof lemon map fire truck button
beach cheese mirror grass doctor ball tea valley coin kitchen sheep wind basket hotel rice metal
song fence lion plate storm bank orange pencil cave bus honey wood museum cow blanket hill soup
radio mouse gate ice village brush corn planet duck floor butter flag tiger office seed jacket pool
bell rabbit street oil film nest spoon city cotton bear ladder wave tomato chain teacher tent silver
frog library bowl sky rocket carpet potato snake church wire juice park needle whale desk gold poem
bike onion harbor monkey candle field screen pepper goat tunnel soap wolf ticket bean shelf eagle
coast hammer pizza deer station wool banana pipe chicken pond battery fox temple card grape fork
spider airport brick salad owl gift stream pillow bee factory rose net cherry shark theater glove
wheat turtle garage chalk pig canal belt cookie ant palace ink elephant porch nail cream butterfly
canyon robot carrot dolphin barn sock chocolate crab cabin magnet peach worm stadium towel garlic
cliff violin sauce rat hospital nut salmon guitar flour camel cottage puzzle olive crow volcano
balloon pie lamb jungle crown sandwich goose bakery anchor ginger squirrel glacier helmet pasta
beetle studio barrel coconut compass cereal moth clinic bucket pumpkin hawk reef whistle vinegar
lizard ribbon almond trout marsh feather yogurt pigeon attic shield mushroom shrimp trumpet cabbage
balcony wallet spinach creek lantern donkey chapel saddle lettuce mosquito plateau telescope peanut
kitten warehouse umbrella syrup puppy peninsula pub level queue mail pan alley age jar veil
lightning travel interview face motor mall advice goal folder ash tutor flight pirate penny cook
slice comedy birthday plum booth brand smoke princess miracle iron rubber tube curtain thumb
cylinder speech clay hook lap broccoli stew pupil traffic linen pilot sunset hobby weight passage
class hub logic wish echo mattress peel vein pork habit triangle furniture quarry budget giant pump
ceremony brother sign curry shadow lock mat plasma tail video refrigerator maze core plug answer
bath chamber date archive task ham microscope spiral grid plot water toy sphere society priest crust
disk climate judge cricket weekend trap bracket business avenue taxi number race program police
summit carriage blade limestone pillar tub bark reservoir fort editor staff rim cartoon basin
cluster quarter supermarket night dictionary sleeve dove profile sink sister mosaic buffalo wedge
cord palette quartz label hand vacation bench index pollen squad choir beast atom cart inch party
particle squid diary beer feast kidney bundle room question pattern coil tax magazine pharmacy dial
suit drink script lever range ballot patient pyramid jelly foot body hood athlete shrine dome topic
costume project ballet zoo point loop chord herb history headline prayer device student chili pearl
trade captain fortune tank tune minute carbon speaker poster object paint couch skin tag trend
skeleton secret track fraction diagram grain dance pants crane picture grill pier swing south melody
vessel jury pile shed dam gas dinosaur network hockey fashion winter mansion dream uncle panel
universe wine tuna cargo brass piece bathroom target trip margin mustard software cheek craft logo
midnight ounce paw scout page breath gravel manual crop torch perfume energy unit person line
entrance bride thread vine menu cell pound height hole submarine skirt internet file magic token
back ear waterfall theme heart hall reader monastery cocktail trunk gum step rugby jeans steam space
pixel cover hurricane finger homework ridge elevator pulse hose reporter liquid winner essay pod
campus cousin girl document element courage doll pitch boot purse corner cap sponge circuit
vegetable horizon loan string host eye nickel pair antenna socket root surgeon pack world mask
throat shuttle oven angle scissors match lady treaty block maple thunder item sea area puppet role
lobby web election square batch pedal resort character chin owner clue envelope musician year mouth
candy leader hair alphabet hay home forum mound daughter cod mystery border cube scene delta
population orbit poultry leather town actor talent county drain calendar building angel farmer
portrait rust runner shower vanilla baker concert trailer zone detective century gap parcel herd
photo nature arena balance basil wax emperor squash dollar nylon mixture spice belly cage ruler
vowel decade meat nerve heat furnace fairy verse gene ditch crowd dress rider method tablet contest
outfit kid plaster seat stove mast timber fluid strawberry exam job fleet lava laptop meter visitor
bonus schedule highway cinnamon kingdom dessert crystal image orchestra gospel snail spring bill
golf volume pocket vendor row author football salary meteor plan pin catalog slot vacuum band
chapter foil clip verb gulf price kernel channel knee lecture waist monument mechanic game couple
toe coal marathon buyer week matrix canoe citizen elbow sack stack manager receipt apartment copy
economy gear artist record jam painter moment post calf prize twin vest plastic necklace telephone
shovel formula wealth nation cocoa packet color physics bush pot treasure toilet tailor voyage
surface reward raft maid draft college fiber nurse engineer closet dairy sheet switch teaspoon
science ritual spike drone president walk grocery grandfather senator yard earth district breakfast
wisdom tool chest poet cable wilderness monitor comic episode sage breeze parliament piston partner
adult sailor eclipse curve survey lens taste referee heaven limb holiday poetry diamond journal
diploma sentence email policy tournament store name minister dawn strap log tornado lawyer guide
classroom article report guest gem flash board arrow brake drama worker badge column capsule figure
father arch staple trail career kiss shoulder flock tide circle collar parish movie route lip lawn
saint boiler paradise tile tape skull fig banner sculpture foam money turkey shop rack tissue law
soccer spear stick season rainbow festival mill tractor mist land broth stem keyboard fruit chief
singer spark boundary model turbine beard day client laser horn auction plant ceiling van tooth tip
citrus pear lace hedge text kale son word lid pasture glue light ankle hour monk prince skill crew
bacon series hut wife quiz frame moss merchant genius peak head parking rug air mile husband
baseball television bedroom path council plain edge ranch bay nursery paste lobster court joke list
diet fin baby sword canvas patch soda language painting score charcoal month boss toast jet spirit
trench shaft cabinet basement design luck secretary medicine habitat dock aunt course queen dragon
guard marble shore beef computer title cash vote message tin throne animal dust chess granite cement
landscape fuel circus roll fabric group tray university cattle bamboo rhythm audience idea soul rod
beam hero meal heel mud sample biology wedding steak country fog stool joy noon link medal tongue
army degree trophy cross rib charm server governor award vehicle bulb fame driver myth pint notebook
beauty tourist youth flavor lumber slate customer drill mercury symbol lesson hint cinema steel
flask slide event writer pole oxygen fireplace legend laundry printer whisper watch wagon bead pet
brain speed heater case machine dancer package vaccine capital bishop flame fur spot lottery monster
staircase passenger gallon atmosphere phrase oath wing ray grandmother memory paragraph statue bow
food morning hope handle icon scientist league peace jazz dirt mantle clerk story suburb cycle humor
voice neighbor ivory bull region leg expert stage infant stair bone tire slogan valve yoga bat
chorus cathedral sensor album team parade base lodge style dough continent passport kit helicopter
license club chart boy contract camp molecule timer shelter sweat player gel friend journey knight
gallery shell mission mother ski aquarium cone sail signal harvest lung portal altitude bolt cushion
weed champion copper tribe pine platform bicycle globe microwave pit mesh drawer family pioneer axis
art instrument hen ancestor gravity agent comet ton stomach empire strip cloth officer fossil
fiction nose tale barley tour frost chip microphone armor deck swamp flood drop lane maize mentor
layer insect muscle ground north satellite mint sound mayor anatomy hip dinner jewel child arm
chemistry freezer shepherd blog autumn navy screw bubble mineral builder oak creature filter shade
grammar stamp soldier inn coach organ scroll recipe dice spray fan pill member gym railway dot wrist
scholar parent exit evening weather estate mammal crater silence vault yeast visa king summer picnic
patrol powder ferry soil hunter sunrise straw ghost charity bud galaxy liver future scent sport yarn
knot protein bug credit vitamin marker note dish equation mood restaurant workshop graph uniform
union comb director lime ambulance noise counter basketball joint fountain barrier spine seal nephew
neck company center culture tennis novel bond newspaper silk architect branch trick coral lunch
playground sketch theory scale velvet pad shape chef luggage palm podcast dentist jaw colony zinc
birth ramp diesel port pension smile slope mold vapor resin pulp master bronze bar corridor cruise
rail canopy pavement concrete radar snack berry penguin kite meadow swan prairie cellar dune parrot
oyster walnut cedar pottery symphony rhyme spruce gown elk vase leopard shrub burger terrace chimney
cork blossom supper biscuit patio zebra wizard orchard pea atlas wardrobe pendulum waiter mug cafe
scarf quilt flute vineyard boulder sofa clover reed willow syllable cucumber apron fern carpenter
"""

NOUNS = tuple(_TEXT.split())
